#pragma once

#include "engine/collection/collection.h"
#include "engine/ledger/ledger.h"
#include "engine/watch/watcher.h"

namespace storhfs {

/// One state of a log or a queue. A queue's own directory has none, and so no records.
class LedgerCollection final : public Collection {
 public:
  LedgerCollection(const Source& source, const Site& site, std::shared_ptr<Ledger> ledger,
                   std::shared_ptr<WatchSet> watches);

  ContentPtr description() override;
  FileStat description_stat() override;
  Footprint footprint() override;

  std::optional<FileStat> stat(const RecordId& id) override;
  std::optional<FileStat> latest_stat(const RecordId& id) override;
  ContentPtr open(const RecordId& id) override { return state_ ? ledger_->open(*state_, id) : nullptr; }
  BulkRead bulk_read() override { return ledger_->bulk_read(state_.value_or(kGone)); }
  [[nodiscard]] std::string backing_path(const std::optional<RecordId>& id) const override {
    return ledger_->file_of(id);
  }
  bool reports_changes(const RecordId& /*id*/) override { return true; }
  [[nodiscard]] bool stats_from_memory() const override { return true; }

  LiveIds& ids() override { return state_ ? ledger_->ids(*state_) : no_ids_; }
  LiveIds::Bookmark bookmark() override { return state_ ? ledger_->bookmark(*state_) : nullptr; }
  void require_complete_listing() override;
  std::vector<RecordId> ids_in_order() override;

  void require_access(const Caller& caller, const std::optional<RecordId>& id, unsigned rights) override;
  void require_listing(const Caller& caller) override;

  bool refresh(const RecordId& /*id*/) override { return inbox_ && ledger_->listing_changed(*inbox_); }
  DirectoryChange absorb(std::span<const WatchEvent> events) override;

 private:
  [[nodiscard]] std::string last_file() const;
  void watch_last_file();

  const Source& source_;
  const Directory& root_;
  Site site_;
  std::optional<StateNumber> state_;
  std::shared_ptr<Ledger> ledger_;
  std::shared_ptr<Ledger::Inbox> inbox_;
  std::shared_ptr<WatchSet> watches_;
  std::string watched_file_;  // Only absorb() changes it.
  LiveIds no_ids_;
};

}  // namespace storhfs
