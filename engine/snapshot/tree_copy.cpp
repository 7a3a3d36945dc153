#include "engine/snapshot/tree_copy.h"

#include <algorithm>
#include <set>
#include "engine/durable/frozen_time.h"
#include "engine/format/detection.h"
#include "engine/snapshot/kept_omissions.h"
#include "engine/snapshot/limits.h"
#include "engine/snapshot/lock_set.h"

namespace storhfs {

bool TreeCopy::survey(Branch& branch, const std::string& path) {
  caller_.stop_if_interrupted();
  const Directory& root = tree_.root();
  const bool entries_changed = branch.mirror.changed();
  const bool must_look = entries_changed || !branch.settled;
  const Occupants occupants = must_look ? Occupants::of(root, path) : Occupants();
  const auto engine = must_look ? occupants.shown() : branch.engine;
  bool differs = engine != branch.engine;
  if (differs) {
    for (const std::string& name : target_.names(path)) branch.mirror.remove(name);
    branch = {.engine = engine, .mirror = {root, target_, path, predecessor_, sharing_}};
    branch.mirror.changed();
    if (engine) branch.freezer = make_freezer_({*engine, path}, branch.mirror);
  }
  if (must_look) {
    std::set<std::string> subdirectories;
    branch.settled = occupants.settled;
    root.list(path, [&](std::string_view name, EntryType type) {
      if (type != EntryType::kDirectory || !why_name_is_hidden(occupants, name).empty()) return;
      if (why_hidden(root, occupants, join_path(path, name)).empty()) {
        subdirectories.emplace(name);
      } else {
        branch.settled = false;  // It may yet become a collection.
      }
    });

    differs |= std::erase_if(branch.below, [&](const auto& entry) {
                 if (!subdirectories.contains(entry.first)) branch.mirror.remove(entry.first);
                 return !subdirectories.contains(entry.first);
               }) > 0;
    for (const std::string& name : subdirectories) {
      if (!branch.below.contains(name))
        branch.below[name] = std::make_unique<Branch>(Branch{.mirror = branch.mirror.below(name)});
    }
  }
  for (const auto& [name, inner] : branch.below) differs |= survey(*inner, join_path(path, name));
  return differs;
}

/// The innermost first.
void TreeCopy::for_each(Branch& branch, const std::string& path,
                        FunctionRef<void(Branch&, const std::string&)> visit) {
  for (const auto& [name, inner] : branch.below) for_each(*inner, join_path(path, name), visit);
  visit(branch, path);
}

void TreeCopy::catch_up() {
  for_each(top_, "", [&](Branch& branch, const std::string& /*path*/) {
    if (branch.freezer) branch.freezer->catch_up(caller_);
  });
}

std::vector<Site> TreeCopy::collections() {
  std::vector<Site> sites;
  for_each(top_, "", [&](Branch& branch, const std::string& path) {
    if (branch.engine) sites.push_back({*branch.engine, path});
  });
  std::ranges::partition(sites, [&](const Site& site) { return site.collection == contended_; });
  return sites;
}

bool TreeCopy::freeze(unsigned attempt) {
  const Directory& root = tree_.root();
  // Making a lock file takes syncs, which nobody should wait for.
  for (const Site& site : collections()) {
    if (!root.stat_of(site.lock_path())) LockSet(caller_, tree_, {}).take(site);
  }

  LockSet locks(
      caller_, tree_,
      snapshot_limits::kFirstPatience *
          (1U << std::min(attempt / snapshot_limits::kAttemptsPerDoubling, snapshot_limits::kMostDoublings)));
  const Instant began = root.os().now();
  for (unsigned surveys = 0;; ++surveys) {
    bool any_gone = false;
    for (const Site& site : collections()) {
      const bool is_first = locks.size() == 0;
      const LockSet::Result result = locks.take(site);
      if (result == LockSet::Result::kBusy) contended_ = site.collection;
      // After a long wait there is much to catch up with, which is better done without the locks.
      if (result == LockSet::Result::kBusy || (is_first && attempt < snapshot_limits::kMostFreshStarts &&
                                               root.os().now() - began > snapshot_limits::kLongFirstWait))
        return false;
      any_gone = any_gone || result == LockSet::Result::kVanished;
    }
    if (surveys == snapshot_limits::kMostSurveys && any_gone) return false;
    if (surveys == snapshot_limits::kMostSurveys || (!survey(top_, "") && !any_gone)) break;
  }
  catch_up();
  return true;
}

void TreeCopy::run() {
  const Os& os = target_.os();
  for (unsigned attempt = 0;; ++attempt) {
    // Each pass has only what changed during the last to do, so they get shorter while we can keep up.
    for (Duration last = Duration::max(), least = snapshot_limits::kShortPass;;) {
      const Instant began = os.now();
      survey(top_, "");
      catch_up();
      const Duration took = os.now() - began;
      if (took < least || took > last / 4 * 3) break;
      last = took;
    }
    if (freeze(attempt)) break;
  }
  FrozenTime::keep_in(target_, predecessor_ != nullptr ? FrozenTime::of(predecessor_->root()) : std::nullopt);
  std::set<std::string> whole;
  for_each(top_, "", [&](Branch& branch, const std::string& /*path*/) {
    if (branch.freezer) whole.merge(branch.freezer->whole_directories());
  });
  keep_omissions(target_, Catalog::of(caller_, tree_.root(), "", whole).omissions);
  for_each(top_, "", [](Branch& branch, const std::string& /*path*/) {
    if (branch.freezer) branch.freezer->finish();
    branch.mirror.finish();
  });
}

}  // namespace storhfs
