#pragma once

#include "fusefs/tree/directory_node.h"
#include "fusefs/tree/record_listing.h"

namespace storhfs {

class DirectoryListing final : public RecordListing {
 public:
  /// `collection` is null for a plain directory.
  DirectoryListing(std::shared_ptr<DirectoryNode> directory, std::shared_ptr<Collection> collection,
                   Lister lister);

  [[nodiscard]] Caching caching() const override {
    return cache_pass_.granted() ? Caching::kKept : Caching::kDirect;
  }

 private:
  std::vector<Name> other_names() override { return directory_->other_names(); }
  std::vector<RecordId> ids_after(const std::optional<RecordId>& after, std::size_t most) override;
  std::optional<RecordId> find_by_fingerprint(std::uint64_t fingerprint) override;
  std::optional<Entry> make_entry(const RecordId& id, bool with_node) override;
  [[nodiscard]] bool entries_last() const override { return freshness_.names_last; }
  void at_start(bool rewound) override REQUIRES(mutex_);
  void at_end() override;

  std::shared_ptr<DirectoryNode> directory_;
  std::shared_ptr<Collection> collection_;
  LiveIds::Bookmark bookmark_;
  RecordNodes::Freshness freshness_;
  ListingCacheGate::Pass cache_pass_;
};

}  // namespace storhfs
