#include "fusefs/cli/store_operands.h"

#include <fmt/format.h>

#include "engine/durable/state_directory.h"
#include "engine/format/detection.h"
#include "engine/format/layout.h"
#include "engine/format/partitions.h"
#include "engine/json/json_error.h"
#include "engine/store/engines.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/arguments.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/preflight.h"
#include "fusefs/cli/process_setup.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/task_relay.h"

namespace storhfs {
namespace {

UsageError no_collection_name(const std::string& name) {
  return UsageError(fmt::format(
      "'{}' is no collection's name; give its path inside ROOT, such as pages or crm/people", name));
}

/// COLLECTION as a path from the root; "." is the root itself.
std::string collection_path(const std::string& name) {
  std::string path;
  for (const std::string_view part : split(name, '/')) {
    if (name.starts_with('/') || part == ".." || part == StateDirectory::kName)
      throw no_collection_name(name);
    if (part != ".") path = join_path(path, part);
  }
  if (name.empty()) throw UsageError("the collection's name is empty; write . for ROOT itself");
  return path;
}

}  // namespace

std::optional<Engine> engine_asked_for(const Arguments& arguments) {
  return arguments.parsed("engine", engine_named, "doc, log or queue");
}

bool is_path_in_mount(const std::string& path) {
  try {
    return !path.empty() && find_path_in_mount(path).has_value();
  } catch (const Error&) {
    return false;  // Opening it as ROOT says what is wrong.
  }
}

StoreOperands::Target StoreOperands::target_in_mount(const Arguments& arguments, Use use) {
  const std::vector<std::string>& operands = arguments.operands();
  const bool writes = use == Use::kRepairs;
  LocateRequest request{{.effect = writes ? Effect::kChanges : Effect::kReads}};
  const std::string mount_point = add_paths(request, operands);
  LocateRequest::Answer place = ask_daemon(mount_point, request);
  if (writes && place.is_in_snapshot)
    throw Error(EROFS, operands[0] + " is in a snapshot, which can only be read");
  if (writes && place.ids)
    throw Error(EINVAL, operands[0] + " is a record or a view; this command needs a whole collection");
  if (place.is_missing) throw Error(ENOENT, operands[0] + " does not exist");
  return {.root = place.root,
          .path = place.directory,
          .is_in_mount = true,
          .ids = std::move(place.ids),
          .removed = std::move(place.removed)};
}

StoreOperands::Target StoreOperands::target_of(const Arguments& arguments, Use use) {
  const std::vector<std::string>& operands = arguments.operands();
  if (operands.size() == 1 && is_path_in_mount(operands[0])) return target_in_mount(arguments, use);
  if (operands.size() == 1 && use != Use::kSurveys)
    throw UsageError(fmt::format("too few arguments; {} is in no storhfs mount, so give ROOT and COLLECTION",
                                 operands[0]));
  return {.root = operands[0],
          .path = operands.size() > 1 ? std::optional(collection_path(operands[1])) : std::nullopt,
          .file = operands.size() > 2 ? operands[2] : "-"};
}

StoreOperands::StoreOperands(const Arguments& arguments, Use use)
    : target_(target_of(arguments, use)),
      engine_(engine_asked_for(arguments)),
      root_path_(checked_root(target_.root)),
      root_(Directory::open_root(os_, root_path_)) {
  prepare_for_store_work();
  // Such a name is mostly a mistake, unless it is in use or the user says what to make of it.
  if (target_.path && ('/' + *target_.path).find("/.") != std::string::npos && !engine_ &&
      !find_site(root_, *target_.path) && partitions_of(root_, *target_.path).empty())
    throw no_collection_name(is_in_mount() ? name() : arguments.operands()[1]);
  for (std::string above = root_path_; !above.empty(); above.resize(parent_path(above).size())) {
    if (find_mount(above))
      throw Error(EINVAL,
                  fmt::format("{} is in a mount, not a store; give one PATH in the mount, or the directory "
                              "that storh writes to, which {}/.storhfs/root names",
                              root_path_, above));
  }
}

std::optional<Site> StoreOperands::own_site() const { return find_site(root_, target_.path.value_or("")); }

std::vector<RecordId> StoreOperands::removed_from(const Site& site) const {
  std::vector<RecordId> ids;
  for (const std::string& path : target_.removed) {
    const auto id = RecordId::from_file_name(base_name(path));
    if (id && parent_path(path) == site.path()) ids.push_back(*id);
  }
  return ids;
}

std::vector<Site> StoreOperands::sites() const {
  const std::string path = target_.path.value_or("");
  auto own = own_site();
  if (own && engine_ && own->engine != engine_) {
    own->engine = *engine_;
    if (std::ranges::count(Occupants::of(root_, own->collection).engines, *engine_) == 0) own.reset();
  }
  // A hidden queue has states too.
  if (const std::string above(parent_path(path));
      engine_ && !own && layout_of(*engine_).has_state(base_name(path)) &&
      std::ranges::count(Occupants::of(root_, above).engines, *engine_) > 0)
    own = Site{*engine_, above, std::string(base_name(path))};
  std::vector<Site> found =
      !engine_ || layout_of(*engine_).has_partitions ? partitions_of(root_, path) : std::vector<Site>();
  if (own) found.insert(found.begin(), *own);
  if (found.empty()) {
    throw Error(ENOENT,
                fmt::format("there is no {}collection {} in this store; check the name",
                            engine_ ? std::string(layout_of(*engine_).name) + ' ' : "", shown_path(path)));
  }
  return found;
}

Catalog StoreOperands::catalog(const Caller& caller) const {
  if (!target_.path) return Catalog::of(caller, root_);
  const auto own = own_site();
  if (own && ids()) return {.collections = {*own}};
  if (is_in_mount() && (!own || own->state.empty())) return Catalog::of(caller, root_, *target_.path);
  std::vector<Site> named = sites();
  const std::string top = named.front().state.empty() ? *target_.path : named.front().collection;
  for (Site& site : named) site.state.clear();
  Catalog found = Catalog::of(caller, root_, top);
  std::erase_if(found.omissions, [&](const Omission& omission) {
    return omission.shown_in != top && omission.shown_in != join_path(top, layout::kPartitions) &&
           std::ranges::count(named, omission.shown_in, &Site::collection) == 0;
  });
  found.collections = std::move(named);
  return found;
}

StoreReader::StoreReader(const StoreOperands& operands)
    : operands_(operands),
      log_(make_logger(LogLevel::kOff, "", true)),
      store_(operands.root().os(), log_, operands.root_path(), {WatchMode::kNone}) {
  store_.workspace().findings().observe([this](const std::string& damage) { add_problem(damage); });
}

RecordSource StoreReader::source_of(const Site& site, std::string_view remark) {
  const auto skipped = [this, site, remark = std::string(remark)](const RecordId& id, const Error& error) {
    add_problem(reason_with_file(join_path(site.collection, id.file_name()), error) + remark);
  };
  RecordSource source{store_.open(site, store_.watcher().make_set(store_.root(), {})), &store_.os(), skipped};
  for (const RecordId& id : operands_.removed_from(site)) source.pending[id] = nullptr;
  return source;
}

std::vector<RecordId> StoreReader::ids_in(const RecordSource& source) const {
  const auto& chosen = operands_.ids();
  return chosen ? *chosen : source.ids();
}

void StoreReader::add_problem(std::string text) {
  const Lock lock(mutex_);
  problems_.insert(std::move(text));
}

std::set<std::string> StoreReader::take_problems() {
  const Lock lock(mutex_);
  return std::exchange(problems_, {});
}

std::vector<Site> states_of(const Site& collection) {
  if (collection.state_number()) return {collection};
  std::vector<Site> sites;
  for (const std::string_view state : layout_of(collection.engine).states)
    sites.push_back({collection.engine, collection.collection, std::string(state)});
  return sites;
}

}  // namespace storhfs
