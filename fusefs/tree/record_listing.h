#pragma once

#include <deque>

#include "fusefs/tree/record_nodes.h"
#include "fusefs/vfs/listing.h"
#include "fusefs/vfs/node_demand.h"

namespace storhfs {

/// The listing of a collection or a view. It gives nodes only where its reader seems to want them, and then
/// makes each reply's while the reader is busy with the last.
class RecordListing : public Listing {
 public:
  ~RecordListing() override { drop_prepared(); }

 protected:
  struct Parts {
    NodeTable& nodes;
    RecordNodes& records;
    NodeDemand& demand;
  };

  RecordListing(Identity self, Identity parent, const std::vector<Name>& first, std::vector<Name> names,
                const Parts& parts, Lister lister);

  /// Empty to leave the record out. It may have a node although none is asked for.
  virtual std::optional<Entry> make_entry(const RecordId& id, bool with_node) = 0;
  /// Whether an entry is as good later, while no record changes.
  [[nodiscard]] virtual bool entries_last() const = 0;
  /// Goes up with whatever outdates an entry that has been made.
  [[nodiscard]] virtual std::uint64_t changes() const { return parts_.records.changes(); }
  void at_end() override;
  void drop_prepared();

 private:
  void at_reply() final;
  std::optional<Entry> record_entry(const RecordId& id, bool with_node) final;
  void expect(const RecordId& after, std::size_t count) final;

  Parts parts_;
  Lister lister_;
  /// How many more entries are to have nodes.
  std::size_t nodes_left_;
  std::uint64_t lookups_seen_;
  std::size_t entries_ = 0;
  std::size_t bare_entries_ = 0;

  std::deque<std::pair<RecordId, std::optional<Entry>>> prepared_;
  std::uint64_t prepared_at_ = 0;
};

}  // namespace storhfs
