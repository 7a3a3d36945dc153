#include "fusefs/tree/directory_listing.h"

#include <algorithm>

namespace storhfs {
namespace {

std::vector<Listing::Name> first_names(const DirectoryNode& directory, bool is_collection) {
  if (!is_collection || directory.watched().is_state()) return {};
  return {{std::string(kDescriptionName), S_IFREG, directory.identity().child(kDescriptionName).inode()}};
}

/// Empty if the kernel's cache of the listing would not do.
std::optional<Instant> oldest_usable_listing(DirectoryNode& directory, Lister lister) {
  if (lister == Lister::kWalker && directory.demand().lacks_nodes()) return std::nullopt;
  const auto ttl = directory.ttl();
  return ttl ? directory.volume().store.os().now() - *ttl : Instant::min();
}

}  // namespace

DirectoryListing::DirectoryListing(std::shared_ptr<DirectoryNode> directory,
                                   std::shared_ptr<Collection> collection, Lister lister)
    : RecordListing(directory->identity(), directory->parent_identity(),
                    first_names(*directory, collection != nullptr), directory->other_names(),
                    {directory->volume().kernel.nodes, directory->records(), directory->demand()}, lister),
      directory_(std::move(directory)),
      collection_(std::move(collection)),
      bookmark_(collection_ ? collection_->bookmark() : nullptr),
      cache_pass_(directory_->listing_gate(), oldest_usable_listing(*directory_, lister)) {
  // Here, since the kernel locks the directory while it reads it, and no change could show meanwhile.
  const std::size_t records = collection_ ? collection_->ids().size() : 0;
  freshness_ = directory_->records().freshness_for(records);
  directory_->demand().note_opened(records);
}

std::vector<RecordId> DirectoryListing::ids_after(const std::optional<RecordId>& after, std::size_t most) {
  return directory_->overlaid(collection_.get()).ids_after(after, most);
}

std::optional<RecordId> DirectoryListing::find_by_fingerprint(std::uint64_t fingerprint) {
  return directory_->overlaid(collection_.get()).find_by_fingerprint(fingerprint);
}

std::optional<Entry> DirectoryListing::make_entry(const RecordId& id, bool with_node) {
  return directory_->records().list(*collection_, id, {directory_->volume().presentation}, with_node,
                                    freshness_);
}

void DirectoryListing::at_start(bool rewound) {
  if (rewound) directory_->watched().catch_up();
  const Volume& volume = directory_->volume();
  if (cache_pass_.start(volume.store.os().now())) volume.kernel.invalidations.drop_pages(directory_->id());
  auto current = directory_->watched().collection();
  if (current == collection_) return;
  collection_ = std::move(current);
  bookmark_ = collection_ ? collection_->bookmark() : nullptr;
  set_first_names(first_names(*directory_, collection_ != nullptr));
}

void DirectoryListing::at_end() {
  if (collection_) collection_->require_complete_listing();
  directory_->store().require_present();
  // A backup must not take what is missing for deleted.
  const std::vector<Omission>& omissions = directory_->store().omissions();
  if (const auto omission = std::ranges::find(omissions, directory_->watched().path(), &Omission::shown_in);
      omission != omissions.end())
    throw Error(EIO, "the listing is incomplete: " + omission->text());
  cache_pass_.finish();
  RecordListing::at_end();
}

}  // namespace storhfs
