#include "fusefs/past/past_directory.h"

#include <algorithm>

#include "fusefs/vfs/generated_file.h"
#include "fusefs/vfs/name_listing.h"

namespace storhfs {

void PastDirectory::flush_saves(const Caller& caller) const {
  try {
    for (const auto& saves : directory_->volume().writable().at_and_below(directory_->backing_path()))
      saves->flusher.flush_saves(caller);
  } catch (const LockBusy&) {
    return;  // They show once their batch is written.
  }
}

Entry PastDirectory::file_entry(std::string_view name, const ContentPtr& content) const {
  return uncached_entry(directory_->volume().kernel.nodes,
                        std::make_shared<GeneratedFile>(
                            identity_.child(name), directory_->volume().presentation.content_of(content)));
}

std::unique_ptr<Handle> PastDirectory::listing_of(const std::vector<std::string>& names, mode_t type) const {
  std::vector<Listing::Name> listed;
  listed.reserve(names.size());
  for (const std::string& name : names) listed.push_back({name, type, identity_.child(name).inode()});
  std::ranges::sort(listed, {}, &Listing::Name::text);
  return std::make_unique<NameListing>(identity_, parent_, [listed = std::move(listed)] { return listed; });
}

}  // namespace storhfs
