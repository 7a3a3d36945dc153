#include "fusefs/tree/scratch_entry.h"

#include <fmt/format.h>

#include "engine/durable/last_rights.h"
#include "engine/os/own_rights.h"
#include "engine/util/path.h"
#include "fusefs/scratch/scratch_file.h"
#include "fusefs/tree/directory_node.h"
#include "fusefs/tree/limits.h"

namespace storhfs {
namespace {

std::optional<RecordId> id_in_name(std::string_view name) {
  for (; name.size() >= RecordId::kTextSize; name.remove_prefix(1)) {
    if (const auto id = RecordId::parse(name.substr(0, RecordId::kTextSize))) return id;
  }
  return std::nullopt;
}

}  // namespace

void require_scratch_access(const Volume& volume, const Caller& caller, const std::string& path,
                            unsigned rights) {
  const Directory& root = volume.store.root();
  const auto file = needs_no_check(caller) ? std::nullopt : root.find_file(path, O_PATH);
  if (!file) return;
  const std::string directory = volume.writable().scratch().directory_of(path);
  require_access(caller, root, directory, X_OK);
  const ScratchFile scratch(*file);
  if (const auto origin = scratch.origin()) require_last_access(caller, root, origin->path, R_OK);
  const Ownership owner = scratch.ownership();
  require_access(caller, owner, rights, join_path(directory, base_name(path)));
  if (owner.uid == caller.uid()) return;
  if (const auto writer = volume.writable().of(directory)->writer.find_current())
    writer->require_read(caller, id_in_name(base_name(path)));
}

std::string ScratchEntry::path() const {
  std::string current = state().path;
  if (current.empty()) throw Error(ENOENT, "the scratch file is gone");
  return current;
}

std::shared_ptr<File> ScratchEntry::find(int flags) const {
  const std::string current = state().path;
  auto found = current.empty() ? std::nullopt : space().root().find_file(current, flags);
  return found ? std::make_shared<File>(std::move(*found)) : nullptr;
}

AttributeChange ScratchEntry::chosen() const {
  const ScratchSpace::Item item = state();
  const auto file = find(O_PATH);
  if (!file) return item.chosen;
  const auto noted = ScratchFile(*file).chosen_rights();
  AttributeChange all = noted.value_or(AttributeChange());
  // If there is no telling, a file that is private was meant to be.
  if (!noted && !item.is_new && file->stat().is_regular()) {
    const Ownership own = Ownership::of(*file);
    if (shuts_out_more(own, {own.uid, own.gid, DEFFILEMODE})) all = {.mode = own.mode, .acl = own.acl};
  }
  all.add(item.chosen);
  return all;
}

void ScratchEntry::require_readable(const Caller& caller) const {
  if (needs_no_check(caller)) return;
  const bool owns = volume().store.root().open_file(path(), O_PATH).stat().uid == caller.uid();
  try {
    require_scratch_access(volume(), caller, path(), owns ? F_OK : R_OK);
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("user {} may not read {}, and so not save it: {}", caller.uid(),
                                          base_name(path()), error.what()));
  }
}

Attributes ScratchEntry::shown(const std::optional<FileStat>& stat) const {
  FileStat last;
  update([&](ScratchSpace::Item& item) { last = item.last_stat = stat.value_or(item.last_stat); });
  if (last.mode == 0) throw Error(ENOENT, "the scratch file is gone");
  return {last, tree_limits::kUnwatchedTtl};
}

Attributes ScratchEntry::attributes(const std::shared_ptr<File>& file) const {
  return shown(file ? std::optional(ScratchFile(*file).stat()) : std::nullopt);
}

Attributes ScratchEntry::set_attributes(const Caller& caller, const std::shared_ptr<File>& file,
                                        const AttributeChange& change,
                                        std::optional<std::uint64_t> size) const {
  // It may have become a record, which the kernel then finds by its name.
  if (!file) throw Error(ESTALE, "the scratch file is gone");
  const ScratchFile shown_file(*file);
  if (const std::string current = state().path; !current.empty() && shown_file.stat().uid != caller.uid())
    require_scratch_access(volume(), caller, current, W_OK);
  if (size) file->truncate(*size);
  const AttributeChange needed = change.changing(shown_file.stat());
  shown_file.choose(change);
  update([&](ScratchSpace::Item& item) {
    if (size) item.chosen.mtime.reset();
    // A chown to the owner that it has already is a tool's habit, and must not take a record from its own.
    item.chosen.add({change.mode, needed.uid, needed.gid, change.atime, change.mtime, change.acl});
  });
  return shown(shown_file.stat());
}

void scratch_changed(const Volume& volume, const Place& place) {
  if (place.directory == nullptr) return;
  place.directory->watched().touch();
  if (!looks_like_record_name(place.name)) return;
  volume.scheduler.after(
      tree_limits::kLingerTime,
      [&volume, path = place.scratch_path, shown = join_path(place.directory->watched().path(), place.name)] {
        if (const auto stat = volume.writable().scratch().stat(path); stat && stat->is_regular()) {
          volume.store.log().once(
              LogLevel::kWarning, path,
              fmt::format("{} is a scratch file, which storh does not see; a record's name is "
                          "<id>.jsonc, and storhfs id makes an id",
                          shown));
        }
      });
}

}  // namespace storhfs
