#include "fusefs/control/rejected_directory.h"

#include "fusefs/vfs/generated_file.h"
#include "fusefs/vfs/name_listing.h"

namespace storhfs {

Attributes RejectedDirectory::attributes() {
  return {identity_.applied_to(made_up_stat(context_.store.os(), S_IFDIR | 0755)), kUntilInvalidated};
}

std::optional<Entry> RejectedDirectory::lookup(const Caller& caller, std::string_view name) {
  auto content = context_.refusals.open(caller, name);
  if (!content) return std::nullopt;
  return uncached_entry(context_.nodes,
                        std::make_shared<GeneratedFile>(identity_.child(name), std::move(content)));
}

std::unique_ptr<Handle> RejectedDirectory::open_directory(const Caller& caller) {
  std::vector<Listing::Name> names;
  for (const std::string& name : context_.refusals.names(caller))
    names.push_back({name, S_IFREG, identity_.child(name).inode()});
  return std::make_unique<NameListing>(identity_, parent_, [names] { return names; });
}

void RejectedDirectory::remove_file(const Caller& /*caller*/, std::string_view name) {
  context_.refusals.remove(std::string(name));
}

}  // namespace storhfs
