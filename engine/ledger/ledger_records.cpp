#include "engine/ledger/ledger_records.h"

#include "engine/format/ledger_format.h"
#include "engine/format/queue_format.h"
#include "engine/format/record_data.h"

namespace storhfs {
namespace {

WallTime in_a_later_second(WallTime wanted, WallTime earlier) {
  if (earlier == WallTime::min()) return wanted;
  return std::max<WallTime>(wanted,
                            std::chrono::floor<std::chrono::seconds>(earlier) + std::chrono::seconds(1));
}

}  // namespace

WallTime LedgerRecords::last_mtime(const RecordId& id) const {
  if (const LedgerRecord* record = records_.find(id)) return record->mtime;
  const auto found = departed_.empty() ? departed_.end() : departed_.find(id);
  return found == departed_.end() ? WallTime::min() : found->second;
}

void LedgerRecords::depart(const RecordId& id, WallTime mtime, WallTime now) {
  sweeper_.sweep(departed_, [&](WallTime last) { return in_a_later_second(now, last) == now; });
  if (in_a_later_second(now, mtime) != now) departed_[id] = mtime;
  records_.erase(id);
}

void LedgerRecords::apply(const LedgerFileReader::Line& line, std::uint32_t file, WallTime written,
                          Observer observer) {
  const LineEffect& effect = line.effect;
  if (!effect.id) return;
  const WallTime time = effect.time.value_or(written);
  LedgerRecord* const known = records_.find(*effect.id);
  const LedgerRecord before = known != nullptr ? *known : LedgerRecord{.id = *effect.id};
  LedgerRecord after = before;
  after.state = effect.state_after[before.state];

  if (effect.data) {
    const bool in_line = *effect.data != kEmptyData;
    after.file = file;
    after.offset = line.offset;
    after.line_size = in_line ? line.size : 0;
    after.data_size = static_cast<std::uint32_t>(effect.data->size());
    after.checksum = in_line ? checksum_before(line.json) : 0;
  }
  // A job's line is copied to keep the order when a job ahead of it is edited.
  const bool is_copy = effect.data && effect.time && after.state == before.state && after.same_data(before);
  if (!is_copy) ++after.version;
  if (after.state != before.state && after.state != kPending) ++after.turns;
  if (effect.data || after.state != before.state) after.entered_line = ++lines_;
  if (!is_copy && (effect.data || after.state != before.state))
    after.entered_time = static_cast<std::uint32_t>(to_timespec(time).tv_sec);
  if (after.state == kGone) {
    if (known == nullptr) return;
    depart(before.id, before.mtime, time);
  } else {
    if (known == nullptr || (!before.same_data(after) && after.state != kDatalessState)) {
      after.mtime = in_a_later_second(time, last_mtime(before.id));
    } else if (after.state != before.state) {
      after.mtime = std::max(time, before.mtime);
    }
    if (known != nullptr) {
      *known = after;
    } else {
      records_.insert(after);
    }
  }
  observer(before.id, before.state, after.state);
}

void LedgerRecords::succeed(const LedgerRecords& earlier, Observer observer) {
  records_.update_each([&](LedgerRecord& record) {
    const LedgerRecord* before = earlier.records_.find(record.id);
    if (before != nullptr && before->state == record.state && before->same_data(record)) {
      record.mtime = before->mtime;
      record.version = before->version;
      return;
    }
    record.mtime = in_a_later_second(record.mtime, earlier.last_mtime(record.id));
    observer(record.id, before != nullptr ? before->state : kGone, record.state);
  });
  for (const auto& [id, mtime] : earlier.departed_) departed_[id] = std::max(last_mtime(id), mtime);
  earlier.records_.scan(std::nullopt, [&](const LedgerRecord& before) {
    if (records_.contains(before.id)) return true;
    departed_[before.id] = std::max(last_mtime(before.id), before.mtime);
    observer(before.id, before.state, kGone);
    return true;
  });
}

}  // namespace storhfs
