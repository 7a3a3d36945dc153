#include "fusefs/cli/store_operands.h"

#include <fmt/format.h>
#include "engine/format/detection.h"
#include "engine/store/engines.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/preflight.h"
#include "fusefs/cli/process_setup.h"
#include "fusefs/cli/usage_error.h"

namespace storhfs {
namespace {

/// COLLECTION as a path from the root; "." is the root itself.
std::string collection_path(const std::string& name) {
  std::string path;
  for (const std::string_view part : split(name, '/')) {
    if (name.starts_with('/') || (part.starts_with('.') && part != ".")) {
      throw UsageError(fmt::format(
          "'{}' is no collection's name; give its path inside ROOT, such as pages or crm/people", name));
    }
    if (part != ".") path = join_path(path, part);
  }
  if (name.empty()) throw UsageError("the collection's name is empty; write . for ROOT itself");
  return path;
}

void require_place_for_collection(const Directory& root, const std::string& path) {
  for (std::string_view inner = path; !inner.empty(); inner = parent_path(inner)) {
    const auto outer = detect_engine(root, std::string(parent_path(inner)));
    if (outer && (layout_of(*outer).owns(base_name(inner)) ||
                  (inner != path && layout_of(*outer).has_state(base_name(inner))))) {
      throw Error(EPERM, fmt::format("{} is part of the collection {}; choose another name", inner,
                                     shown_path(parent_path(inner))));
    }
  }
}

}  // namespace

StoreOperands::StoreOperands(const Arguments& arguments)
    : path_(arguments.operands().size() > 1 ? std::optional(collection_path(arguments.operands()[1]))
                                            : std::nullopt),
      root_path_(checked_root(arguments.operands()[0])),
      root_(Directory::open_root(os_, root_path_)) {
  prepare_for_store_work();
  for (std::string above = root_path_; !above.empty(); above.resize(parent_path(above).size())) {
    if (find_mount(above))
      throw Error(EINVAL, fmt::format("{} is in a mount, not a store; give the directory that storh writes "
                                      "to, which {}/.storhfs/root names",
                                      root_path_, above));
  }
}

Site StoreOperands::site() const {
  const std::string path = path_.value_or("");
  const auto found = find_site(root_, path);
  if (!found)
    throw Error(ENOENT,
                fmt::format("there is no collection {} in this store; check the name", shown_path(path)));
  return *found;
}

Catalog StoreOperands::catalog(const Caller& caller) const {
  if (!path_) return Catalog::of(caller, root_);
  const Site named{site().engine, site().collection};
  Catalog found = Catalog::of(caller, root_, named.collection);
  found.collections = {named};
  std::erase_if(found.omissions,
                [&](const Omission& omission) { return omission.shown_in != named.collection; });
  return found;
}

std::unique_ptr<CollectionWriter> StoreOperands::make_writer() {
  const std::string path = path_.value_or("");
  require_place_for_collection(root_, path);
  Site site = find_site(root_, path).value_or(Site{Engine::kDocuments, path});
  const EngineTraits& traits = traits_of(site.engine);
  if (!site.state_number()) site.state = layout_of(site.engine).states.front();
  std::string above = site.collection;
  while (!root_.stat_of(above)) above.resize(parent_path(above).size());
  workspace_.tree().directory(site.collection, Ownership::of(root_.open_directory(above).stat()));
  return traits.make_writer(workspace_, site, {});
}

}  // namespace storhfs
