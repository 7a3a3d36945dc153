#pragma once

#include "fusefs/views/view.h"

namespace storhfs {

/// What a view selected when it was opened or last rewound.
class ViewListing final : public Listing {
 public:
  ViewListing(View view, const Caller& caller);

 private:
  [[nodiscard]] std::size_t own_ids() const override { return answer_->ids.size(); }
  std::vector<Name> other_names() override { return {}; }
  std::vector<RecordId> ids_after(const std::optional<RecordId>& after, std::size_t most) override;
  std::optional<RecordId> find_by_fingerprint(std::uint64_t fingerprint) override;
  std::optional<Entry> record_entry(const RecordId& id, bool with_node) override;
  void append_record_name(const RecordId& id, std::string& name) const override {
    name += view_.presentation().file_name(id);
  }
  void at_start(bool rewound) override;

  View view_;
  Caller opener_;
  std::shared_ptr<const FieldCache::Answer> answer_;
};

}  // namespace storhfs
