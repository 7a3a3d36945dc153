#include "fusefs/commands/named_records.h"

#include <map>

#include "engine/format/layout.h"
#include "engine/os/access.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/views/steps.h"
#include "fusefs/views/view_directory.h"

namespace storhfs {
namespace {

/// Null for a record, and for a name that is not there.
std::shared_ptr<Node> node_below(const Caller& caller, Node& parent, NodeTable& nodes,
                                 std::string_view name) {
  const auto entry = parent.lookup(caller, name);
  if (!entry) return nullptr;
  const NodeTable::Target target = nodes.find(entry->node);
  nodes.forget(entry->node, 1);
  const auto* node = std::get_if<std::shared_ptr<Node>>(&target);
  return node != nullptr ? *node : nullptr;
}

void add_collections(const Caller& caller, const TaskServices& services,
                     const std::shared_ptr<DirectoryNode>& directory, std::vector<RecordSet>& sets) {
  const auto collection = directory->collection_to_list(caller);
  if (const auto site = directory->watched().site(); collection && site && site->state_number()) {
    const View all(services.views, directory);
    sets.push_back({all, all.selection(caller).select(all.query())});
  }
  for (const std::string& name : directory->watched().subdirectories()) {
    const auto inner = directory->subdirectory(name);
    if (name != layout::kJobStates.back() || !inner->watched().is_state())
      add_collections(caller, services, inner, sets);
  }
}

void drop_repeats(std::vector<RecordSet>& sets) {
  std::map<std::string, std::vector<const RecordSet*>> earlier;
  for (RecordSet& set : sets) {
    sort_unique(set.ids);
    std::vector<const RecordSet*>& others = earlier[set.path()];
    for (const RecordSet* other : others)
      std::erase_if(set.ids, [&](const RecordId& id) { return std::ranges::binary_search(other->ids, id); });
    others.push_back(&set);
  }
}

}  // namespace

NamedPlace NamedPlace::of(const Caller& caller, DirectoryNode& start, std::string_view path,
                          const std::string& given) {
  NamedPlace place{start.shared()};
  std::shared_ptr<Node> node = place.directory;
  for (const std::string_view name : split(path, '/')) {
    if (name.empty() || name == "." || name == "..") throw Error(EINVAL, given + " is no plain path");
    const bool is_in_directory = !node || node == place.directory;
    if (node) node = node_below(caller, *node, start.volume().kernel.nodes, name);
    if (!node && !is_in_directory) throw Error(ENOENT, given + " is no view; .storhfs/errors may say why");
    if (!node) place.missing = join_path(place.missing, name);
    if (auto directory = std::dynamic_pointer_cast<DirectoryNode>(node))
      place.directory = std::move(directory);
  }
  place.directory->store().source().require_access(caller, place.directory->backing_path(), X_OK);
  if (const auto* whole = dynamic_cast<const ViewDirectory*>(node.get())) place.view = whole->view();
  if (!node || place.view || node == place.directory) return place;
  // An empty variable in a script must not turn a few records into all of them.
  if (dynamic_cast<const StepDirectory*>(node.get()) != nullptr)
    throw Error(EINVAL, given + " is an unfinished view; give its last step a value");
  throw Error(EINVAL, given + " holds no records; name a record, a view or a directory");
}

std::string RecordSet::path() const {
  return join_path(view.volume().shown_at, view.directory().watched().path());
}

std::vector<RecordSet> named_records(const Caller& caller, const TaskServices& services,
                                     std::span<const Operand> operands) {
  std::vector<RecordSet> sets;
  std::map<std::string, std::size_t, std::less<>> set_of_directory;
  for (const Operand& operand : operands) {
    caller.stop_if_interrupted();
    const std::string_view name = base_name(operand.path);
    const auto id = id_in_any_presentation(name);
    const std::string_view directory = id ? parent_path(operand.path) : operand.path;
    const Error missing(ENOENT, operand.given + " does not exist");
    if (!id || !set_of_directory.contains(directory)) {
      const NamedPlace place = NamedPlace::of(caller, *services.top, directory, operand.given);
      if (!place.missing.empty()) throw Error(missing);
      if (!id && !place.view) {
        add_collections(caller, services, place.directory, sets);
        continue;
      }
      place.directory->watched().catch_up();
      if (id) set_of_directory.emplace(directory, sets.size());
      sets.push_back({place.view.value_or(View(services.views, place.directory))});
      if (!id) sets.back().ids = sets.back().view.select(caller)->ids;
    }
    if (!id) continue;
    RecordSet& set = sets[set_of_directory.find(directory)->second];
    RecordFiles& names = set.view.directory().names();
    names.require_access(caller, id, F_OK);
    if (set.view.presentation().id_in(name) != id || !names.exists(*id) || !set.view.contains(caller, *id))
      throw Error(missing);
    set.ids.push_back(*id);
  }
  drop_repeats(sets);
  return sets;
}

}  // namespace storhfs
