#include "fusefs/views/reserved_names.h"

#include <algorithm>

#include "fusefs/views/control_directory.h"
#include "fusefs/views/generated_file.h"
#include "fusefs/views/store_directory.h"

namespace storhfs {
namespace {

std::optional<Entry> lookup_description(StoreDirectory& directory, const Caller& /*caller*/,
                                        std::string_view name) {
  const auto collection = directory.folder().collection();
  if (!collection) return std::nullopt;
  const Identity identity = directory.identity().child(name);
  std::shared_ptr<Node> file;
  try {
    file = std::make_shared<GeneratedFile>(identity, collection->description());
  } catch (const Error&) {
    file =
        std::make_shared<GeneratedFile>(identity, collection->description_stat(), std::current_exception());
  }
  return uncached_entry(directory.context(), file);
}

std::optional<Entry> lookup_control(StoreDirectory& directory, const Caller& /*caller*/,
                                    std::string_view name) {
  const auto node = directory.children().find_or_make(name, [&] {
    return std::make_shared<ControlDirectory>(directory.context(), directory.identity().child(name));
  });
  Entry entry = uncached_entry(directory.context(), node);
  entry.valid_for = kUntilInvalidated;
  return entry;
}

constexpr std::array<ReservedName, 2> kReservedNames = {{
    {kDescriptionName, false, lookup_description},
    {".storhfs", true, lookup_control},
}};

}  // namespace

const ReservedName* find_reserved_name(const StoreDirectory& directory, std::string_view name) {
  const auto* found = std::ranges::find(kReservedNames, name, &ReservedName::name);
  return found == kReservedNames.end() || (found->only_at_root && !directory.is_root()) ? nullptr : found;
}

}  // namespace storhfs
