#include "fusefs/tree/directory_listing.h"

#include <algorithm>

namespace storhfs {
namespace {

std::vector<Listing::Name> first_names(const DirectoryNode& directory, bool is_collection) {
  if (!is_collection || directory.watched().is_state()) return {};
  return {{std::string(kDescriptionName), S_IFREG, directory.identity().child(kDescriptionName).inode()}};
}

Instant oldest_usable_listing(const DirectoryNode& directory) {
  const auto ttl = directory.ttl();
  return ttl ? directory.volume().store.os().now() - *ttl : Instant::min();
}

}  // namespace

std::optional<Entry> EntrySource::make(Collection& collection, const RecordId& id, bool with_node) {
  const Volume& volume = directory_.volume();
  // Then the kernel has the name already, and keeps it until we drop it.
  const bool known = !ttl_ && volume.kernel.nodes.has_current(directory_.id(), id);

  if (!worth_caching_)
    worth_caching_ =
        volume.caches.metadata != nullptr && volume.caches.metadata->could_keep(collection.ids().size());
  return records_.list(collection, id, with_node && !known, {ttl_, *worth_caching_});
}

std::optional<Entry> EntrySource::take(Collection& collection, const RecordId& id, bool with_node) {
  // A record that has changed since may have been dropped from the kernel before the kernel had it.
  if (prepared_.empty() || prepared_.front().first != id || !with_node ||
      prepared_at_ != records_.changes()) {
    drop_prepared();
    return make(collection, id, with_node);
  }
  const auto entry = prepared_.front().second;
  prepared_.pop_front();
  return entry;
}

void EntrySource::prepare(Collection& collection, std::span<const RecordId> ids) {
  if (prepared_.empty()) prepared_at_ = records_.changes();
  for (const RecordId& id : ids) {
    if (prepared_.empty() || prepared_.back().first < id)
      prepared_.emplace_back(id, make(collection, id, true));
  }
}

void EntrySource::drop_prepared() {
  for (; !prepared_.empty(); prepared_.pop_front()) {
    if (const auto& entry = prepared_.front().second) directory_.volume().kernel.nodes.forget(entry->node, 1);
  }
}

DirectoryListing::DirectoryListing(std::shared_ptr<DirectoryNode> directory,
                                   std::shared_ptr<Collection> collection)
    : Listing(directory->identity(), directory->parent_identity(),
              first_names(*directory, collection != nullptr), directory->other_names()),
      directory_(std::move(directory)),
      collection_(std::move(collection)),
      bookmark_(collection_ ? collection_->bookmark() : nullptr),
      entries_(*directory_, directory_->records()),
      cache_pass_(directory_->listing_gate(), oldest_usable_listing(*directory_)) {
  // Here, since the kernel locks the directory while it reads it, and no change could show meanwhile.
  if (collection_) std::ignore = collection_->ids();
}

std::vector<RecordId> DirectoryListing::ids_after(const std::optional<RecordId>& after, std::size_t most) {
  return directory_->overlaid(collection_.get()).ids_after(after, most);
}

std::optional<RecordId> DirectoryListing::find_by_fingerprint(std::uint64_t fingerprint) {
  return directory_->overlaid(collection_.get()).find_by_fingerprint(fingerprint);
}

std::optional<Entry> DirectoryListing::record_entry(const RecordId& id, bool with_node) {
  return entries_.take(*collection_, id, with_node);
}

void DirectoryListing::expect(const RecordId& after, std::size_t count) {
  if (collection_ && entries_.is_costly()) entries_.prepare(*collection_, ids_after(after, count));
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
}

}  // namespace storhfs
