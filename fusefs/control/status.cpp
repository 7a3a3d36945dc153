#include "fusefs/control/status.h"

#include <fmt/chrono.h>
#include <nlohmann/json.hpp>

#include <map>

#include "engine/collection/collection.h"
#include "engine/history/expiry.h"
#include "engine/os/access.h"
#include "engine/snapshot/snapshots.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/control/attention.h"
#include "fusefs/control/omissions.h"
#include "fusefs/scratch/scratch_file.h"

namespace storhfs {
namespace {

using StatusJson = nlohmann::ordered_json;

StatusJson collection_status(Store& store, const Caller& caller, const Site& site, const std::string& path,
                             std::vector<std::string>& left_out) {
  StatusJson status = {{"name", printable(shown_path(path))}, {"engine", layout_of(site.engine).name}};
  try {
    const auto collection = store.open_unwatched(site);
    collection->require_listing(caller);
    const std::size_t records = collection->ids().size();
    collection->require_complete_listing();
    status["records"] = records;
  } catch (const Error& error) {
    status["error"] = printable(error.what());
    if (error.code() == EIO) left_out.push_back(printable(Omission{path, path, error.what()}.text()));
  }
  return status;
}

StatusJson process_json(const ProcessName& process) {
  return {{"pid", process.pid}, {"command", process.command}, {"user", process.user}};
}

StatusJson lock_json(const LockStatus& lock) {
  StatusJson waiters = StatusJson::array();
  for (const LockStatus::Waiter& waiter : lock.waiters) {
    StatusJson& shown = waiters.emplace_back(process_json(waiter.process));
    shown["seconds"] = waiter.time ? StatusJson(*waiter.time / std::chrono::seconds(1)) : StatusJson();
  }
  return {{"path", printable(lock.path)},
          {"holder", lock.holder ? process_json(*lock.holder) : StatusJson()},
          {"waiters", std::move(waiters)}};
}

StatusJson early_expiry_json(const Caller& caller, Store& store) {
  StatusJson shown = StatusJson::array();
  try {
    for (const EarlyExpiry& expiry : early_expiries(store.workspace().history())) {
      if (may_access(caller, store.root(), expiry.collection, R_OK | X_OK))
        shown.push_back({{"collection", printable(shown_path(expiry.collection))},
                         {"up_to", fmt::format("{:%FT%TZ}", fmt::gmtime(to_timespec(expiry.up_to).tv_sec))}});
    }
  } catch (const Error& error) {
    store.log().write(LogLevel::kDebug,
                      error.what());  // A daemon that only reads may have no access to the history.
  }
  return shown;
}

/// What the directories of the mount hold, as far as the caller may see.
struct Survey {
  const Caller& caller;
  Store& store;
  const ScratchSpace& scratch_space;
  /// A read-only mount could mend nothing that concerns saves, and does not hear when another mount has.
  bool watches_saves;
  std::vector<std::string> left_out;
  StatusJson collections = StatusJson::array();
  StatusJson scratch = StatusJson::array();
  std::vector<Cause> causes;

  void visit(const std::string& path, const std::optional<Site>& site) {
    if (site && site->state_number()) {
      collections.push_back(collection_status(store, caller, *site, path, left_out));
      // The names of scratch files tell of records.
      if (collections.back().contains("error") && !needs_no_check(caller)) return;
      if (watches_saves && site->state_number() == 0)
        causes.push_back(unwritable_site(store.workspace(), *site));
    }
    const std::string top = ScratchSpace::top_of(path);
    for (const Listing::Name& name : scratch_space.list(top)) {
      const std::string shown = join_path(path, name.text);
      scratch.push_back(printable(shown));
      if (!watches_saves || !looks_like_record_name(name.text)) continue;
      if (const auto stat = scratch_space.stat(join_path(top, name.text)))
        causes.push_back(forgotten_file(shown, *stat, store.os().wall_time()));
    }
  }

  void visit_all(const Catalog& catalog) {
    std::map<std::string, Engine> sites;
    for (const Site& site : catalog.collections) sites.emplace(site.collection, site.engine);
    for (const std::string& path : catalog.directories) {
      caller.stop_if_interrupted();
      if (!may_access(caller, store.root(), path, R_OK | X_OK)) continue;
      const auto site = sites.find(path);
      visit(path, site != sites.end() ? std::optional(Site{site->second, path}) : std::nullopt);
      if (site == sites.end()) continue;
      for (const std::string_view state : layout_of(site->second).states)
        visit(join_path(path, state), Site{site->second, path, std::string(state)});
    }
  }
};

}  // namespace

std::string status_json(const Caller& caller, const StatusSources& sources) {
  const auto& [store, scratch_space, refused, lock_waits, access] = sources;
  const Catalog catalog = Catalog::of(caller, store.root());
  Survey survey{caller, store, scratch_space, access == MountAccess::kReadWrite,
                omission_lines(caller, store, catalog.omissions)};
  survey.visit_all(catalog);
  StatusJson snapshots = StatusJson::array();
  if (may_access(caller, store.root(), "", R_OK) && scratch_space.stat(Snapshots::path_of())) {
    for (const std::string& name : store.workspace().snapshots().names())
      snapshots.push_back(printable(name));
  }
  std::vector<Cause>& causes = survey.causes;
  if (survey.watches_saves) {
    causes.push_back(
        unmended_refusals(store.workspace().history(), catalog.collections, refused.kept(caller)));
    causes.push_back(unwritable_disk(store.root()));
  }
  StatusJson locks = StatusJson::array();
  for (const LockStatus& lock : locks_in_use(caller, store.root(), catalog, lock_waits)) {
    locks.push_back(lock_json(lock));
    causes.push_back(long_wait(lock));
  }
  const std::string refusals = refused.errors_text(caller);

  std::vector<std::string> attention = survey.left_out;
  for (const Cause& cause : causes) {
    if (cause) attention.push_back(printable(*cause));
  }
  const StatusJson status = {{"root", printable(store.path())},
                             {"collections", std::move(survey.collections)},
                             {"left_out", std::move(survey.left_out)},
                             {"refusals", split(refusals, '\n')},
                             {"scratch", std::move(survey.scratch)},
                             {"snapshots", std::move(snapshots)},
                             {"expired_early", early_expiry_json(caller, store)},
                             {"locks", std::move(locks)},
                             {"attention", std::move(attention)}};
  return status.dump(2) + '\n';
}

}  // namespace storhfs
