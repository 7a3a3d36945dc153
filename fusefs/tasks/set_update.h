#pragma once

#include <map>
#include <span>

#include "fusefs/tasks/field_changes.h"
#include "fusefs/tasks/named_records.h"

namespace storhfs {

/// What became of one record in an update, or would.
struct RecordUpdate {
  enum class Result : std::uint8_t { kChanged, kNeedless, kLeftTheView, kRefused };

  RecordId id;
  Result result = Result::kChanged;
  /// Why it is refused, or a warning.
  std::string remark;
  /// For kChanged, until it is committed.
  std::optional<Mutation> mutation;
};

/// Unique values that an update gives to a record, by collection, field and key.
using ClaimedValues = std::map<std::tuple<std::string, std::string, std::string>, RecordId>;

/// Updates a batch of one set's records, for one request. A batch takes as many of `ids` as the application
/// may be kept waiting for.
class SetUpdate : Pinned {
 public:
  SetUpdate(const Caller& caller, const RecordSet& set, const FieldChanges& changes);

  /// Writes nothing, and takes no lock.
  [[nodiscard]] std::vector<RecordUpdate> check(std::span<const RecordId> ids, ClaimedValues& claimed);
  /// Under one hold of the lock. Throws LockBusy before any record has changed.
  [[nodiscard]] std::vector<RecordUpdate> write(std::span<const RecordId> ids, const OperationPtr& operation);

 private:
  [[nodiscard]] std::vector<RecordUpdate> plan_batch(std::span<const RecordId> ids);
  [[nodiscard]] RecordUpdate plan(const RecordId& id);
  void refuse(RecordUpdate& update, const Error& error) const;
  /// Those that someone else has changed since they were planned stay uncommitted.
  void commit(const Caller& holder, std::span<RecordUpdate> updates, const OperationPtr& operation);

  const Caller& caller_;
  const View& view_;
  const FieldChanges& changes_;
  DirectorySaves& saves_;
  std::shared_ptr<CollectionWriter> engine_;
};

}  // namespace storhfs
