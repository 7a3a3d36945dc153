#pragma once

#include "engine/store/watched_directory.h"
#include "fusefs/pending/overlaid_records.h"
#include "fusefs/tree/recent_ids.h"
#include "fusefs/tree/record_nodes.h"
#include "fusefs/tree/saved_names.h"
#include "fusefs/tree/volume.h"
#include "fusefs/tree/writable_directory.h"
#include "fusefs/vfs/children.h"
#include "fusefs/vfs/listing.h"
#include "fusefs/vfs/listing_cache_gate.h"

namespace storhfs {

/// A directory of the store: a collection, or a plain one.
class DirectoryNode final : public WritableDirectory {
 public:
  /// Where a directory stands in the mount.
  struct Position {
    Identity identity;
    Identity parent_identity;
    std::shared_ptr<const Volume> volume;
  };

  /// The top directory of a volume.
  static std::shared_ptr<DirectoryNode> make_top(Position position);

  DirectoryNode(Position position, std::shared_ptr<DirectoryNode> parent,
                std::shared_ptr<WatchedDirectory> watched);

  Attributes attributes() override;
  Attributes set_attributes(const Caller& caller, const AttributeChange& change,
                            std::optional<std::uint64_t> size) override;
  Acl acl(AclKind kind) override { return store().root().open_directory(backing_path()).acl(kind); }
  void sync(const Caller& caller) override;

  Place place_of(std::string_view name) override;
  std::optional<Entry> lookup(const Caller& caller, std::string_view name) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller) override;
  std::shared_ptr<Node> record_node(NodeId node, const RecordVersion& version) override;

  [[nodiscard]] std::shared_ptr<DirectoryNode> shared() {
    return std::static_pointer_cast<DirectoryNode>(shared_from_this());
  }
  [[nodiscard]] WatchedDirectory& watched() const { return *watched_; }
  [[nodiscard]] Store& store() const { return watched_->store(); }
  /// The store's directory that it stands for. That of a queue's state is the queue's.
  [[nodiscard]] std::string backing_path() const;
  [[nodiscard]] bool is_root() const { return !parent_ && volume().shown_at.empty(); }
  [[nodiscard]] Identity identity() const { return position_.identity; }
  [[nodiscard]] Identity parent_identity() const { return position_.parent_identity; }
  [[nodiscard]] Identity identity_of(const SavedName& name, const Presentation& presentation) const {
    if (!name) return identity().child(kDescriptionName);
    const Identity record = identity().child(*name);
    return presentation == volume().presentation ? record : record.child(presentation.name());
  }
  [[nodiscard]] FileVersion file_version(const RecordId& id, const Presentation& presentation,
                                         std::shared_ptr<OpenVersion> text) const;

  /// Throws EROFS in a snapshot.
  [[nodiscard]] DirectorySaves& saves();
  /// Null while nothing here was ever changed through the mount.
  [[nodiscard]] DirectorySaves* find_saves() const { return saves_; }
  /// `stored` is this directory's collection, or null.
  [[nodiscard]] OverlaidRecords overlaid(Collection* stored) const {
    const DirectorySaves* found = saves_;
    return {found != nullptr ? &found->overlay : nullptr, stored};
  }
  [[nodiscard]] SavedNames& names() { return names_; }
  [[nodiscard]] Children& children() { return children_; }
  [[nodiscard]] RecordNodes& records() { return records_; }
  [[nodiscard]] FieldCache& field_cache() const { return *field_cache_; }
  /// When records were changed through the mount.
  [[nodiscard]] RecentIds<Instant>& edits() { return edits_; }
  [[nodiscard]] ListingCacheGate& listing_gate() { return listing_gate_; }
  [[nodiscard]] std::optional<Duration> ttl() const { return volume().ttl(watched_->polled()); }

  /// Up to date, once it is sure that the caller may list it. Null for a plain directory.
  std::shared_ptr<Collection> collection_to_list(const Caller& caller);
  /// Its node, whether or not the kernel knows it.
  std::shared_ptr<DirectoryNode> subdirectory(std::string_view name);
  /// What is listed after the records.
  std::vector<Listing::Name> other_names();

 private:
  static std::shared_ptr<DirectoryNode> make(Position position, std::shared_ptr<DirectoryNode> parent,
                                             std::shared_ptr<WatchedDirectory> watched);
  [[nodiscard]] const ReservedName* find_reserved_name(std::string_view name) const;
  [[nodiscard]] bool is_to_be_made(const Caller& caller, std::string_view name);
  Entry lookup_subdirectory(std::string_view name);
  void apply(const DirectoryChange& change);
  void attach(const std::shared_ptr<DirectorySaves>& saves);
  void edited(const std::vector<RecordId>& records, Overlay::Listing listing);

  Position position_;
  std::shared_ptr<DirectoryNode> parent_;
  std::shared_ptr<WatchedDirectory> watched_;
  std::shared_ptr<FieldCache> field_cache_;
  RecentIds<Instant> edits_;
  std::shared_ptr<const std::string> scratch_top_;
  Children children_;
  RecordNodes records_;
  SavedNames names_{*this};
  std::once_flag attached_;
  std::shared_ptr<DirectorySaves> kept_saves_;
  std::atomic<DirectorySaves*> saves_ = nullptr;
  ListingCacheGate listing_gate_;
};

}  // namespace storhfs
