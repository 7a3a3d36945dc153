#include "fusefs/cli/reserved_names.h"

#include <algorithm>

#include "fusefs/control/control_directory.h"
#include "fusefs/control/snapshots_directory.h"
#include "fusefs/tree/directory_node.h"
#include "fusefs/vfs/generated_file.h"
#include "fusefs/views/steps.h"

namespace storhfs {
namespace {

template <typename Kind>
std::optional<Entry> lookup_own(DirectoryNode& directory, const Caller& /*caller*/, std::string_view name) {
  return lasting_entry(directory.context().nodes, directory.children().find_or_make(name, [&] {
    return std::make_shared<Kind>(directory.context(), directory.identity().child(name));
  }));
}

std::optional<Entry> lookup_view(DirectoryNode& directory, const Caller& caller, std::string_view name) {
  const auto site = directory.watched().site();
  if (!site || !site->state_number()) return std::nullopt;
  return lookup_step(View(directory.shared()), directory.children(), caller, name);
}

}  // namespace

ReservedNames reserved_names() {
  ReservedNames names = {{".storhfs", true, lookup_own<ControlDirectory>},
                         {".snapshots", true, lookup_own<SnapshotsDirectory>},
                         {".storh"}};
  for (const Step& step : step_table()) names.push_back({step.name, false, lookup_view});
  return names;
}

}  // namespace storhfs
