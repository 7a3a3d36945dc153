#include "fusefs/tree/unmade_names.h"

#include "engine/format/description.h"
#include "engine/os/process.h"

namespace storhfs {

bool UnmadeNames::is_to_be_made(const Caller& caller, FreshCollections& fresh, const Site& site,
                                std::string_view name) {
  const bool is_unmade = name == kDescriptionName ? fresh.awaits_description(site.collection)
                                                  : layout_of(site.engine).has_state(name) && !is_made(name);
  const auto maker = is_unmade ? fresh.maker_of(site.collection) : std::nullopt;
  if (!maker) return false;
  if (const auto call = system_call_of(caller.thread()))
    return call == (name == kDescriptionName ? SystemCall::kExclusiveOpen : SystemCall::kMakeDirectory);
  const std::string command = caller.thread() == maker ? process_of(*maker).command : "";
  return command == "cp" || command == "mv";
}

bool UnmadeNames::is_made(std::string_view state) {
  const Lock lock(mutex_);
  return made_.contains(state);
}

void UnmadeNames::made(std::string state) {
  const Lock lock(mutex_);
  made_.insert(std::move(state));
}

}  // namespace storhfs
