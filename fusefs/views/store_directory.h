#pragma once

#include "engine/folder.h"
#include "fusefs/core/children.h"
#include "fusefs/core/context.h"
#include "fusefs/core/listing.h"
#include "fusefs/core/listing_cache_gate.h"
#include "fusefs/views/record_nodes.h"

namespace storhfs {

/// A directory of the store: a collection, or a plain one.
class StoreDirectory final : public Node {
 public:
  static std::shared_ptr<StoreDirectory> make_root(Context& context);
  StoreDirectory(Context& context, std::shared_ptr<StoreDirectory> parent, std::shared_ptr<Folder> folder);

  Attributes attributes() override;
  std::optional<Entry> lookup(const Caller& caller, std::string_view name) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller) override;
  std::shared_ptr<Node> record_node(NodeId node, const RecordVersion& version) override;

  [[nodiscard]] std::shared_ptr<StoreDirectory> shared() {
    return std::static_pointer_cast<StoreDirectory>(shared_from_this());
  }
  [[nodiscard]] Context& context() const { return context_; }
  [[nodiscard]] Folder& folder() const { return *folder_; }
  [[nodiscard]] bool is_root() const { return !parent_; }
  [[nodiscard]] Identity identity() const { return identity_; }
  [[nodiscard]] Identity parent_identity() const { return parent_ ? parent_->identity_ : identity_; }
  [[nodiscard]] Children& children() { return children_; }
  [[nodiscard]] RecordNodes& records() { return records_; }
  [[nodiscard]] ListingCacheGate& listing_gate() { return listing_gate_; }
  [[nodiscard]] std::optional<Duration> ttl() const { return context_.ttl(folder_->polled()); }

  /// What is listed after the records.
  std::vector<Listing::Name> other_names();

 private:
  static std::shared_ptr<StoreDirectory> make(Context& context, std::shared_ptr<StoreDirectory> parent,
                                              std::shared_ptr<Folder> folder);
  std::optional<Entry> lookup_subdirectory(std::string_view name);
  void apply(const Change& change);

  Context& context_;
  std::shared_ptr<StoreDirectory> parent_;
  std::shared_ptr<Folder> folder_;
  Identity identity_;
  Children children_;
  RecordNodes records_;
  ListingCacheGate listing_gate_;
};

}  // namespace storhfs
