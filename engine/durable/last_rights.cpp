#include "engine/durable/last_rights.h"

#include <algorithm>

#include "engine/durable/kept_rights.h"
#include "engine/durable/state_directory.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

/// Each note is a symlink, which appears whole and takes no block.
constexpr std::string_view kLastRights = "last-rights";
/// XFS takes no longer symlink.
constexpr std::size_t kLongestNote = 1023;

std::optional<Directory> find_notes(const Directory& root) {
  return root.find_directory(StateDirectory::path_of(kLastRights), O_RDONLY);
}

std::string read_note(const std::optional<Directory>& notes, const std::string& key) {
  return notes && notes->stat_of_checked_path(key)
             ? unless_it_fails_with({ENOENT}, [&] { return notes->read_symlink(key); })
             : "";
}

/// Empty if it keeps out nobody who gets that far. Or a private store would gain a note with each removal.
std::string note_for(const Directory& root, const File& file, const std::string& path) {
  const Ownership own = Ownership::of(file);
  const Ownership gate = file.stat().is_directory() ? own : as_directory(own);
  const auto stands_for_it = [&](const Ownership& directory) {
    return narrowed(directory, gate) == directory;
  };
  if (stands_for_it({0, 0, ACCESSPERMS}) ||
      std::ranges::any_of(KeptRights::of(root, path).directories, stands_for_it))
    return {};
  const std::string note = numbers_of(own);
  return note.size() <= kLongestNote ? note : numbers_of({own.uid, own.gid, own.mode & S_IRWXU});
}

}  // namespace

void keep_last_rights(DurableTree& tree, std::span<const std::string> paths) {
  std::optional<Directory> notes = paths.empty() ? std::nullopt : find_notes(tree.root());
  bool has_changed = false;
  for (const std::string& path : paths) {
    const auto file = tree.root().find_file(path, O_PATH);
    if (!file) continue;
    const std::string key = StateDirectory::key_for(path);
    const std::string note = note_for(tree.root(), *file, path);
    if (note == read_note(notes, key)) continue;
    if (!notes) notes = StateDirectory(tree).directory(kLastRights).open_directory("", O_RDONLY);
    has_changed = true;
    if (note.empty()) {
      notes->remove_file(key);
    } else {
      const std::string unfinished = temporary_name();
      notes->make_symlink(unfinished, note);
      notes->rename(unfinished, *notes, key);
    }
  }
  if (has_changed && notes) notes->sync();
}

void require_last_access(const Caller& caller, const Directory& root, const std::string& path,
                         unsigned rights) {
  if (needs_no_check(caller)) return;
  require_access(caller, root, path, rights);
  // A daemon that may not look there cannot reach the history or a snapshot either.
  const auto notes = unless_it_fails_with({EACCES}, [&] { return find_notes(root); });
  for (std::string gone = path; notes && !gone.empty() && !root.stat_of(gone);
       gone.resize(parent_path(gone).size())) {
    if (const std::string note = read_note(notes, StateDirectory::key_for(gone)); !note.empty())
      require_access(caller, ownership_from(note), gone == path ? rights : X_OK, gone);
  }
}

bool has_last_access(const Caller& caller, const Directory& root, const std::string& path, unsigned rights) {
  return unless_it_fails([&] {
    require_last_access(caller, root, path, rights);
    return true;
  });
}

}  // namespace storhfs
