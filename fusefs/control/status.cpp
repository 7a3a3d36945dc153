#include "fusefs/control/status.h"

#include <map>
#include <nlohmann/json.hpp>
#include "engine/collection/collection.h"
#include "engine/os/access.h"
#include "engine/snapshot/snapshots.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/control/omissions.h"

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

}  // namespace

std::string status_json(const Caller& caller, Store& store, const ScratchSpace& scratch_space,
                        Refusals& refused) {
  const Catalog catalog = Catalog::of(caller, store.root());
  std::vector<std::string> left_out = omission_lines(caller, store, catalog.omissions);
  StatusJson collections = StatusJson::array();
  StatusJson scratch = StatusJson::array();
  const auto visit = [&](const std::string& path, const std::optional<Site>& site) {
    if (site && site->state_number()) {
      collections.push_back(collection_status(store, caller, *site, path, left_out));
      // The names of scratch files tell of records.
      if (collections.back().contains("error") && !needs_no_check(caller)) return;
    }
    for (const Listing::Name& name : scratch_space.list(ScratchSpace::top_of(path)))
      scratch.push_back(printable(join_path(path, name.text)));
  };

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
  StatusJson snapshots = StatusJson::array();
  if (may_access(caller, store.root(), "", R_OK) && scratch_space.stat(Snapshots::path_of())) {
    for (const std::string& name : store.workspace().snapshots().names())
      snapshots.push_back(printable(name));
  }
  const std::string refusals = refused.errors_text(caller);
  const StatusJson status = {{"root", printable(store.path())}, {"collections", std::move(collections)},
                             {"left_out", std::move(left_out)}, {"refusals", split(refusals, '\n')},
                             {"scratch", std::move(scratch)},   {"snapshots", std::move(snapshots)}};
  return status.dump(2) + '\n';
}

}  // namespace storhfs
