#pragma once

#include <set>
#include "fusefs/tree/recent_ids.h"
#include "fusefs/tree/record_files.h"
#include "fusefs/tree/record_nodes.h"
#include "fusefs/tree/store_directory.h"
#include "fusefs/tree/volume.h"
#include "fusefs/vfs/listing.h"
#include "fusefs/vfs/listing_cache_gate.h"
#include "fusefs/vfs/node.h"
#include "fusefs/vfs/node_demand.h"

namespace storhfs {

/// The node of a directory of the store. It says what each name there stands for, and owns the parts that
/// serve the names.
class DirectoryNode final : public StoreDirectory {
 public:
  /// The top directory of a volume.
  static std::shared_ptr<DirectoryNode> make_top(Position position);

  DirectoryNode(Position position, std::shared_ptr<DirectoryNode> parent,
                std::shared_ptr<WatchedDirectory> watched);

  Attributes attributes() override;
  Acl acl(AclKind kind) override;
  Attributes set_attributes(const Caller& caller, const AttributeChange& change,
                            std::optional<std::uint64_t> size) override;
  Place place_of(std::string_view name) override;
  std::optional<Entry> lookup(const Caller& caller, std::string_view name) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller, Lister lister) override;
  std::shared_ptr<Node> record_node(NodeId node, const RecordVersion& version) override;
  void prefetch(const Caller& reader) override;

  [[nodiscard]] std::shared_ptr<DirectoryNode> shared() {
    return std::static_pointer_cast<DirectoryNode>(shared_from_this());
  }
  [[nodiscard]] bool is_root() const { return !parent_ && volume().shown_at.empty(); }
  [[nodiscard]] RecordFiles& names() { return names_; }
  [[nodiscard]] Children& children() { return children_; }
  [[nodiscard]] RecordNodes& records() { return records_; }
  /// When records were changed through the mount.
  [[nodiscard]] RecentIds<Instant>& edits() { return edits_; }
  [[nodiscard]] ListingCacheGate& listing_gate() { return listing_gate_; }
  [[nodiscard]] NodeDemand& demand() { return demand_; }
  /// Up to date, once it is sure that the caller may list it. Null for a plain directory.
  std::shared_ptr<Collection> collection_to_list(const Caller& caller);
  /// For a view or its like, which shows this directory's attributes: the kernel may keep those until they
  /// change.
  Attributes lend_attributes(NodeId borrower, Identity identity);
  /// Its node, whether or not the kernel knows it.
  std::shared_ptr<DirectoryNode> subdirectory(std::string_view name);
  /// What is listed after the records.
  std::vector<Listing::Name> other_names();

 private:
  static std::shared_ptr<DirectoryNode> make(Position position, std::shared_ptr<DirectoryNode> parent,
                                             std::shared_ptr<WatchedDirectory> watched);
  [[nodiscard]] const ReservedName* find_reserved_name(std::string_view name) const;
  [[nodiscard]] bool is_to_be_made(const Caller& caller, std::string_view name);
  /// Set if it shows other rights than its own.
  const std::optional<Ownership>& narrowed_rights();
  Entry lookup_subdirectory(std::string_view name);
  void apply(const DirectoryChange& change);
  void recall_attributes();
  void edited(const std::vector<RecordId>& records, Overlay::Listing listing) override;

  std::shared_ptr<DirectoryNode> parent_;
  RecentIds<Instant> edits_;
  std::shared_ptr<const std::string> scratch_top_;
  Children children_;
  RecordNodes records_{*this};
  RecordFiles names_{*this, records_};
  ListingCacheGate listing_gate_;
  NodeDemand demand_;
  std::once_flag narrowed_;
  std::optional<Ownership> narrowed_rights_;
  Mutex borrowers_mutex_;
  std::set<NodeId> borrowers_ GUARDED_BY(borrowers_mutex_);
};

}  // namespace storhfs
