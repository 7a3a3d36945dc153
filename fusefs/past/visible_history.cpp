#include "fusefs/past/visible_history.h"

#include <algorithm>

#include "engine/os/access.h"
#include "engine/os/kept_rights.h"
#include "engine/util/path.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

/// As a listing of the collection would need: its directory, and those inside it.
bool may_list_record(const Caller& caller, const Directory& root, const HistoryEntry& entry) {
  const std::size_t depth = std::min(split(entry.collection, '/').size(), entry.directories.size());
  const bool has_buckets = entry.engine == Engine::kDocuments && entry.id;
  const auto then = std::span(entry.directories).subspan(depth);
  if (!std::ranges::all_of(has_buckets || then.empty() ? then : then.first(1),
                           [&](const Ownership& directory) { return has_access(caller, directory, R_OK); }))
    return false;
  for (std::string path(has_buckets ? parent_path(entry.backing_path) : entry.collection);;
       path.resize(parent_path(path).size())) {
    if (!may_access(caller, root, path, R_OK)) return false;
    if (path.size() <= entry.collection.size()) return true;
  }
}

}  // namespace

VisibleHistory::VisibleHistory(const Volume& volume, HistoryScope scope)
    : volume_(volume), scope_(std::move(scope)), reader_(volume.store.workspace().history()) {
  // First, because a removal reaches the history before it stops being pending.
  if (volume.store.workspace().history().settings().is_on()) include_pending_removals();
  if (scope_.ids()) {
    reader_.include(scope_.top());
  } else {
    reader_.include_at_and_below(scope_.top());
  }
}

void VisibleHistory::include_pending_removals() {
  std::map<std::string, std::vector<Ownership>, std::less<>> directories;
  for (DirectorySaves* saves : volume_.writable().at_and_below(scope_.top())) {
    const auto removals = saves->overlay.select([&](const PendingChange& change) {
      return change.is_removal() && scope_.contains(saves->writer.path(), change.id);
    });
    const auto engine = removals.empty() ? nullptr : saves->writer.current();
    for (const PendingChange& removal : removals) {
      HistoryEntry entry{.kind = ChangeKind::kDelete,
                         .engine = engine->site().engine,
                         .collection = engine->site().collection,
                         .id = removal.id,
                         .before = engine->image(removal.id),
                         .provenance = removal.provenance,
                         .backing_path = engine->backing_path(removal.id),
                         .time = removal.provenance.acknowledged.value_or(WallTime())};
      auto [known, is_new] = directories.try_emplace(std::string(parent_path(entry.backing_path)));
      if (is_new) known->second = KeptRights::of(volume_.store.root(), entry.backing_path).directories;
      entry.directories = known->second;
      if (entry.before) reader_.include_pending(std::move(entry));
    }
  }
}

bool VisibleHistory::may_read(const Caller& caller, const HistoryEntry& entry) const {
  if (needs_no_check(caller)) return true;
  const Directory& root = volume_.store.root();
  if (!entry.was_readable_by(caller) || !may_access(caller, root, entry.backing_path, R_OK) ||
      (scope_.lists_records() && !may_list_record(caller, root, entry)))
    return false;
  try {
    // A compaction gives a log's records other files.
    const auto engine = entry.id && entry.engine != Engine::kDocuments
                            ? volume_.writable().of(entry.collection).writer.find_current()
                            : nullptr;
    if (engine) engine->require_read(caller, entry.id);
    return true;
  } catch (const Error&) {
    return false;
  }
}

std::optional<HistoryEntry> VisibleHistory::load(const Caller& caller, const Found& found) {
  auto entry = reader_.load(found);
  return entry && scope_.contains(*entry) && may_read(caller, *entry) ? std::move(entry) : std::nullopt;
}

std::vector<VisibleHistory::Found> VisibleHistory::changes() {
  return reader_.newest([&](const EntryHead& head, const std::string& collection) {
    return !is_mark(head.kind) && scope_.may_contain(head, collection);
  });
}

FileStat stat_of_image(const Caller& caller, const RecordImage& image, WallTime written) {
  // The kernel goes by the mode, and must let in a caller whom only an ACL does.
  const Ownership callers{caller.uid(), caller.gid(), S_IRUSR | S_IWUSR};
  const Ownership& owner = image.owner.acl.empty() ? image.owner : callers;
  FileStat stat{.atime = written,
                .mtime = written,
                .ctime = written,
                .uid = owner.uid,
                .gid = owner.gid,
                .mode = static_cast<std::uint16_t>(S_IFREG | (owner.mode & ACCESSPERMS))};
  stat.set_size(image.bytes.size());
  return stat;
}

}  // namespace storhfs
