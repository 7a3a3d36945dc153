#pragma once

#include <deque>

#include "fusefs/tree/directory_node.h"
#include "fusefs/tree/record_nodes.h"

namespace storhfs {

/// Makes the entries of one listing, at the least cost to the kernel, and some of them ahead of time. Not
/// thread-safe.
class EntrySource : Pinned {
 public:
  EntrySource(StoreDirectory& directory, RecordNodes& records)
      : directory_(directory), records_(records), ttl_(directory.ttl()) {}
  ~EntrySource() { drop_prepared(); }

  /// Empty to leave the record out.
  std::optional<Entry> take(Collection& collection, const RecordId& id, bool with_node);
  /// Worth doing only while this holds.
  [[nodiscard]] bool is_costly() const { return !ttl_; }
  void prepare(Collection& collection, std::span<const RecordId> ids);

 private:
  std::optional<Entry> make(Collection& collection, const RecordId& id, bool with_node);
  void drop_prepared();

  StoreDirectory& directory_;
  RecordNodes& records_;

  std::optional<Duration> ttl_;
  std::optional<bool> worth_caching_;

  std::deque<std::pair<RecordId, std::optional<Entry>>> prepared_;
  std::uint64_t prepared_at_ = 0;
};

class DirectoryListing final : public Listing {
 public:
  /// `collection` is null for a plain directory.
  DirectoryListing(std::shared_ptr<DirectoryNode> directory, std::shared_ptr<Collection> collection);

  [[nodiscard]] Caching caching() const override {
    return cache_pass_.granted() ? Caching::kKept : Caching::kDirect;
  }

 private:
  std::vector<Name> other_names() override { return directory_->other_names(); }
  std::vector<RecordId> ids_after(const std::optional<RecordId>& after, std::size_t most) override;
  std::optional<RecordId> find_by_fingerprint(std::uint64_t fingerprint) override;
  std::optional<Entry> record_entry(const RecordId& id, bool with_node) override;
  void expect(const RecordId& after, std::size_t count) override;
  void at_start(bool rewound) override REQUIRES(mutex_);
  void at_end() override;

  std::shared_ptr<DirectoryNode> directory_;
  std::shared_ptr<Collection> collection_;
  LiveIds::Bookmark bookmark_;
  EntrySource entries_;
  ListingCacheGate::Pass cache_pass_;
};

}  // namespace storhfs
