#include "fusefs/views/reserved_names.h"

#include <algorithm>

#include "fusefs/views/control_directory.h"
#include "fusefs/views/generated_file.h"
#include "fusefs/views/store_directory.h"

namespace storhfs {
namespace {

std::optional<Entry> lookup_control(StoreDirectory& directory, const Caller& /*caller*/,
                                    std::string_view name) {
  const auto node = directory.children().find_or_make(name, [&] {
    return std::make_shared<ControlDirectory>(directory.context(), directory.identity().child(name));
  });
  Entry entry = uncached_entry(directory.context(), node);
  entry.valid_for = kUntilInvalidated;
  return entry;
}

// Those without a lookup are only kept from becoming scratch files, which a view of that name would hide.
constexpr auto kReservedNames = std::to_array<ReservedName>({
    {".storhfs", true, lookup_control},
    {".snapshots", true},
    {".storh"},
    {".by"},
    {".where"},
    {".after"},
    {".since"},
    {".until"},
    {".order"},
    {".first"},
    {".last"},
    {".count"},
    {".export.jsonl"},
});

}  // namespace

const ReservedName* find_reserved_name(const StoreDirectory& directory, std::string_view name) {
  const auto* found = std::ranges::find(kReservedNames, name, &ReservedName::name);
  return found == kReservedNames.end() || (found->only_at_root && !directory.is_root()) ? nullptr : found;
}

}  // namespace storhfs
