#include "engine/store/snapshot_changes.h"

#include "engine/format/catalog.h"
#include "engine/util/error.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

/// Both ledgers are replayed, so a record's stat comes from memory. It has the checksum of the data.
std::set<RecordId> changes_in_ledger(Collection* before, Collection& after) {
  std::set<RecordId> changed;
  for (const RecordId& id :
       merged_ids(before != nullptr ? before->all_ids() : std::vector<RecordId>(), after.all_ids())) {
    const auto old_stat = before != nullptr ? before->stat(id) : std::nullopt;
    const auto new_stat = after.stat(id);
    if (!old_stat || !new_stat || !old_stat->same_but_for_ctime(*new_stat)) changed.insert(id);
  }
  return changed;
}

void require_listing_all(const Caller& caller, Store& snapshot, const Outline& outline) {
  for (const auto& [path, site] : outline) {
    snapshot.source().require_access(caller, site ? site->collection : path, R_OK | X_OK);
    if (site) snapshot.open_unwatched(*site)->require_listing(caller);
  }
}

class Comparison : Pinned {
 public:
  Comparison(Store& before, const Outline& old_outline, Predecessor& predecessor, Store& after)
      : before_(before), old_outline_(old_outline), predecessor_(predecessor), after_(after) {}

  std::optional<SnapshotChanges> run(const Caller& caller) {
    const Outline outline = outline_of(after_.root());
    require_listing_all(caller, after_, outline);
    for (const auto& [path, site] : old_outline_) {
      const auto now = outline.find(path);
      if (now != outline.end() && site && site != now->second) return std::nullopt;
      if (now == outline.end() && outline.contains(std::string(parent_path(path))))
        changes_.paths.push_back(path);
    }
    for (const auto& [path, site] : outline) {
      caller.stop_if_interrupted();
      add(path, site ? site->collection : path);
      if (site && !add_collection(*site)) return std::nullopt;
    }
    return after_.omissions().empty() ? std::optional(changes_) : std::nullopt;
  }

 private:
  void add(const std::string& path, const std::string& backing_path) {
    if (!path.empty()) changes_.paths.push_back(path);
    const auto file = changes_.any_has_an_acl ? std::nullopt : after_.root().find_file(backing_path, O_PATH);
    if (file)
      changes_.any_has_an_acl =
          !file->acl().empty() || (file->stat().is_directory() && !file->acl(AclKind::kDefault).empty());
  }

  bool add_collection(const Site& site) {
    const auto collection = after_.open_unwatched(site);
    if (site.state.empty())
      add(join_path(site.collection, kDescriptionName), collection->backing_path(std::nullopt));
    if (!site.state_number()) return true;
    const auto old_site = old_outline_.find(site.path());
    const auto earlier =
        old_site != old_outline_.end() && old_site->second ? before_.open_unwatched(site) : nullptr;
    const auto ids = site.layout().is_ledger ? changes_in_ledger(earlier.get(), *collection)
                                             : predecessor_.changes_in(site.collection);
    if (!ids) return false;
    for (const RecordId& id : *ids) add(join_path(site.path(), id.file_name()), collection->backing_path(id));
    return true;
  }

  Store& before_;
  const Outline& old_outline_;
  Predecessor& predecessor_;
  Store& after_;
  SnapshotChanges changes_;
};

/// Empty if the snapshot is damaged or closed to the caller. A pass over everything then says so.
std::optional<Outline> outline_for(const Caller& caller, Store& snapshot) {
  return unless_it_fails_with({EACCES, EIO}, [&] {
    Outline outline = outline_of(snapshot.root());
    require_listing_all(caller, snapshot, outline);
    return std::optional(std::move(outline));
  });
}

}  // namespace

std::optional<std::vector<std::string>> directories_of_snapshot(const Caller& caller, Store& live,
                                                                const std::string& name) {
  Store snapshot(live, Snapshots::path_of(name));
  const auto outline = outline_for(caller, snapshot);
  if (!outline) return std::nullopt;
  std::vector<std::string> paths;
  for (const auto& [path, site] : *outline) {
    if (!path.empty()) paths.push_back(path);
    if (site && site->state.empty()) paths.push_back(join_path(path, kDescriptionName));
  }
  return paths;
}

std::optional<SnapshotChanges> renew_snapshot(const Caller& caller, Store& live, const std::string& old_name,
                                              const std::string& title) {
  Store before(live, Snapshots::path_of(old_name));
  const auto old_outline = outline_for(caller, before);
  Predecessor predecessor(before.root());
  std::optional<SnapshotChanges> changes;
  live.workspace().snapshots().renew(caller, old_name, predecessor, title, [&] {
    if (!old_outline) return;
    Store after(live, Snapshots::path_of(title));
    changes = unless_it_fails_with(
        {EACCES, EIO}, [&] { return Comparison(before, *old_outline, predecessor, after).run(caller); });
  });
  return changes;
}

}  // namespace storhfs
