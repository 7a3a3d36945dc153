#include "fusefs/cli/store_operands.h"

#include <fmt/format.h>
#include "engine/durable/state_directory.h"
#include "engine/format/detection.h"
#include "engine/format/layout.h"
#include "engine/format/partitions.h"
#include "engine/store/engines.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/preflight.h"
#include "fusefs/cli/process_setup.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/usage_error.h"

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

std::optional<Engine> engine_asked_for(const Arguments& arguments) {
  std::optional<Engine> engine;
  for (const std::string& name : arguments.values("engine")) {
    engine = engine_named(name);
    if (!engine)
      throw UsageError(fmt::format("invalid value '{}' for --engine; give doc, log or queue", name));
  }
  return engine;
}

}  // namespace

StoreOperands::StoreOperands(const Arguments& arguments)
    : path_(arguments.operands().size() > 1 ? std::optional(collection_path(arguments.operands()[1]))
                                            : std::nullopt),
      engine_(engine_asked_for(arguments)),
      root_path_(checked_root(arguments.operands()[0])),
      root_(Directory::open_root(os_, root_path_)) {
  prepare_for_store_work();
  // Such a name is mostly a mistake, unless it is in use or the user says what to make of it.
  if (path_ && ('/' + *path_).find("/.") != std::string::npos && !engine_ && !find_site(root_, *path_) &&
      partitions_of(root_, *path_).empty())
    throw no_collection_name(arguments.operands()[1]);
  for (std::string above = root_path_; !above.empty(); above.resize(parent_path(above).size())) {
    if (find_mount(above))
      throw Error(EINVAL, fmt::format("{} is in a mount, not a store; give the directory that storh writes "
                                      "to, which {}/.storhfs/root names",
                                      root_path_, above));
  }
}

std::vector<Site> StoreOperands::sites() const {
  const std::string path = path_.value_or("");
  auto own = find_site(root_, path);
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
      engine_.value_or(Engine::kLog) == Engine::kLog ? partitions_of(root_, path) : std::vector<Site>();
  if (own) found.insert(found.begin(), *own);
  if (found.empty()) {
    throw Error(ENOENT,
                fmt::format("there is no {}collection {} in this store; check the name",
                            engine_ ? std::string(layout_of(*engine_).name) + ' ' : "", shown_path(path)));
  }
  return found;
}

Catalog StoreOperands::catalog(const Caller& caller) const {
  if (!path_) return Catalog::of(caller, root_);
  std::vector<Site> named = sites();
  const std::string top = named.front().state.empty() ? *path_ : named.front().collection;
  for (Site& site : named) site.state.clear();
  Catalog found = Catalog::of(caller, root_, top);
  std::erase_if(found.omissions, [&](const Omission& omission) {
    return omission.shown_in != top && omission.shown_in != join_path(top, layout::kPartitions) &&
           std::ranges::count(named, omission.shown_in, &Site::collection) == 0;
  });
  found.collections = std::move(named);
  return found;
}

Destination StoreOperands::destination() {
  return {workspace_, path_.value_or(""), engine_, [](const Site& made) {
            complain(fmt::format("made the {} collection {}", layout_of(made.engine).name,
                                 shown_path(made.collection)));
          }};
}

}  // namespace storhfs
