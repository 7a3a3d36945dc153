#include "fusefs/tree/dotted_collections.h"

#include "engine/format/detection.h"
#include "engine/json/json_error.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/save/saves.h"
#include "fusefs/tree/directory_node.h"
#include "fusefs/tree/scratch_node.h"
#include "fusefs/tree/subdirectories.h"

namespace storhfs {
namespace {

/// The directories below `top`, parents first. False if there is any file but `spared`.
bool collect_only_directories(const ScratchSpace& scratch, const std::string& top, const std::string& spared,
                              std::vector<std::string>& found) {
  for (const Listing::Name& name : scratch.list(top)) {
    const std::string path = join_path(top, name.text);
    if (path == spared) continue;
    if (name.type != S_IFDIR || name.text.starts_with('.')) return false;
    found.push_back(path);
    if (!collect_only_directories(scratch, path, spared, found)) return false;
  }
  return true;
}

std::shared_ptr<DirectoryNode> node_of_directory(const Volume& volume, const std::string& path) {
  auto directory = std::static_pointer_cast<DirectoryNode>(
      std::get<std::shared_ptr<Node>>(volume.kernel.nodes.find(NodeId::kRoot)));
  for (const std::string_view name : split(path, '/')) directory = directory->subdirectory(name);
  return directory;
}

bool is_description(const ContentPtr& content) {
  constexpr std::uint64_t kLargest = std::uint64_t{1} << 20U;
  if (!content || content->stat().size > kLargest) return false;
  try {
    Description::parse(content->read_all());
    return true;
  } catch (const ContentError&) {
    return false;
  }
}

}  // namespace

bool make_dotted_collection(const Volume& volume, const Caller& caller, const Place& from, const Place& to) {
  if (to.name != kDescriptionName || to.directory != nullptr) return false;
  ScratchSpace& scratch = volume.writable().scratch();
  const Directory& root = volume.store.root();
  const std::string top(parent_path(to.scratch_path));
  const std::string parent = scratch.directory_of(top);
  const auto parent_site = find_site(root, parent);
  std::vector<std::string> directories = {top};
  if (parent_path(top) != ScratchSpace::top_of(parent) || !base_name(top).starts_with('.') ||
      (parent_site && !parent_site->state.empty()) ||
      !why_name_is_hidden(Occupants::of(root, parent), base_name(top)).empty() ||
      !collect_only_directories(scratch, top, from.scratch_path, directories))
    return false;
  const auto source = ScratchNode::at(volume, from.scratch_path);
  source->require_readable(caller);
  const ContentPtr content = source->content();
  if (!is_description(content)) return false;

  const auto in_store = [&](const std::string& path) {
    return join_path(parent, path.substr(parent_path(top).size() + 1));
  };
  // rsync makes directories ahead of the files beside them.
  for (const std::string& directory : directories) {
    if (!root.find_directory(in_store(directory)))
      make_store_directory(caller, volume.store, in_store(directory), ACCESSPERMS);
  }
  DirectorySaves& saves = volume.writable().of(in_store(top));
  const NameLocks::Held held = saves.lock_name(std::nullopt);
  saves.pipeline.require_write(caller, std::nullopt);
  saves.pipeline.save(caller, std::nullopt, {content->read_all(), source->chosen_attributes()});
  volume.store.watcher().catch_up();
  for (const std::string& directory : directories)
    ScratchNode::at(volume, directory)->become(node_of_directory(volume, in_store(directory)));
  scratch.remove(from.scratch_path, false);
  for (; !directories.empty(); directories.pop_back()) scratch.remove(directories.back(), true);
  return true;
}

}  // namespace storhfs
