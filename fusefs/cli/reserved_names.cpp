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
  return lasting_entry(directory.context(), directory.children().find_or_make(name, [&] {
    return std::make_shared<Kind>(directory.context(), directory.identity().child(name));
  }));
}

std::optional<Entry> lookup_view(DirectoryNode& directory, const Caller& caller, std::string_view name) {
  const auto site = directory.watched().site();
  if (!site || !site->state_number()) return std::nullopt;
  return lookup_step(View(directory.shared()), directory.children(), caller, name);
}

constexpr auto kReservedNames = std::to_array<ReservedName>({
    {".storhfs", true, lookup_own<ControlDirectory>},
    {".snapshots", true, lookup_own<SnapshotsDirectory>},
    {".storh"},
});
constexpr ReservedName kViewStep{.lookup = lookup_view};

}  // namespace

const ReservedName* find_reserved_name(const DirectoryNode& directory, std::string_view name) {
  if (is_step_name(name)) return &kViewStep;
  const auto* found = std::ranges::find(kReservedNames, name, &ReservedName::name);
  return found == kReservedNames.end() || (found->only_at_root && !directory.is_root()) ? nullptr : found;
}

}  // namespace storhfs
