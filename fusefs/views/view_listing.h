#pragma once

#include "fusefs/tree/record_listing.h"
#include "fusefs/views/view.h"
#include "fusefs/views/visits.h"

namespace storhfs {

/// What the lookups and the listings of one view share.
struct ViewNames {
  NodeDemand demand;
  /// Under a limit, the records whose names the kernel may have. A listing takes back those that it lacks.
  LiveIds lent;
};

/// What a view selected when it was opened or last rewound.
class ViewListing final : public RecordListing {
 public:
  /// `node` is the view's.
  ViewListing(const View& view, NodeId node, std::shared_ptr<ViewNames> names, const Caller& caller,
              Lister lister, std::shared_ptr<Visits> visits);

 private:
  [[nodiscard]] std::size_t own_ids() const override { return answer_->ids.size(); }
  std::vector<Name> other_names() override { return {}; }
  std::vector<RecordId> ids_after(const std::optional<RecordId>& after, std::size_t most) override;
  std::optional<RecordId> find_by_fingerprint(std::uint64_t fingerprint) override;
  std::optional<Entry> make_entry(const RecordId& id, bool with_node) override;
  [[nodiscard]] bool entries_last() const override { return freshness_.names_last; }
  [[nodiscard]] std::uint64_t changes() const override { return RecordListing::changes() + visits_->count(); }
  void append_record_name(const RecordId& id, std::string& name) const override {
    name += view_.presentation().file_name(id);
  }
  void at_start(bool rewound) override;

  void select(const Caller& caller);
  /// It takes the place of whatever the kernel has under the name, and so the next use is a lookup.
  std::optional<Entry> expired_entry(const RecordId& id);
  /// Empty unless the kernel may keep the name.
  std::optional<Entry> lent_entry(const RecordId& id);
  /// Whether the record has not changed since it was selected, up to these RecordNodes::changes().
  bool is_as_selected(const RecordId& id, std::uint64_t changes);
  /// Whether the record is at an end of another listing, whose process has yet to look at it.
  bool is_awaited(const RecordId& id);

  View view_;
  NodeId node_;
  std::shared_ptr<ViewNames> names_;
  Caller opener_;
  std::shared_ptr<Visits> visits_;
  ProcessId visitor_;
  std::shared_ptr<void> life_ = std::make_shared<char>();

  std::shared_ptr<const FieldCache::Answer> answer_;
  /// Null unless the kernel may keep names.
  std::shared_ptr<Collection> collection_;
  RecordNodes::Freshness freshness_;
  std::optional<std::uint64_t> changes_seen_;
  /// Empty if any record may have.
  std::optional<std::vector<RecordId>> changed_;
  std::uint64_t visits_seen_ = 0;
  std::vector<std::uint64_t> awaited_inodes_;
};

}  // namespace storhfs
