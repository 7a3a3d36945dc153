#pragma once

#include "engine/query/field_indexes.h"
#include "engine/query/field_scan.h"

namespace storhfs {

/// Answers one caller's queries. Indexes only say which records to read, so that the answer is the same with
/// them and without. A record that the caller may not read passes no test of its fields.
///
/// An index is read without storh's lock. The lock is taken briefly before and after, and the records that
/// changed meanwhile are added to the candidates.
class Selection {
 public:
  /// `catch_up` returns once the cache has heard of every change so far.
  Selection(RecordSource source, FieldCache& cache, const Caller& caller, std::function<void()> catch_up)
      : source_(std::move(source)),
        cache_(&cache),
        caller_(&caller),
        catch_up_(std::move(catch_up)),
        now_(source_.os->wall_time()) {}

  /// Sorted.
  [[nodiscard]] std::vector<RecordId> select(const Query& query) const;
  /// Visits the scalars that the selected records have in a field, in no order and with repeats.
  void for_each_value(const Query& query, const std::string& field,
                      FunctionRef<void(const Scalar&)> visit) const;
  /// The indexed fields, and those of the newest few records.
  [[nodiscard]] std::vector<std::string> likely_fields() const;

 private:
  [[nodiscard]] FieldScan scan() const { return {source_, *cache_, *caller_}; }
  /// The records that an index may be wrong about, after `ask` has had an answer. Empty if it has not.
  [[nodiscard]] std::optional<std::vector<RecordId>> ask_indexes(
      FunctionRef<bool(const FieldIndexes&)> ask) const;
  [[nodiscard]] std::optional<std::vector<RecordId>> holders(const Condition& condition) const;
  [[nodiscard]] std::optional<std::vector<RecordId>> unranked(const std::string& field) const;
  [[nodiscard]] std::optional<std::vector<RecordId>> in_range(const Condition& condition) const;
  [[nodiscard]] std::optional<FieldIndexes::Ranking> ranking(const std::string& field) const;
  [[nodiscard]] std::vector<RecordId> candidates(const Filter& filter) const;
  [[nodiscard]] std::vector<RecordId> modified_lately(std::span<const RecordId> ids,
                                                      const Filter& filter) const;
  [[nodiscard]] std::vector<RecordId> in_id_order(std::vector<RecordId> ids, const Query::Stage& stage) const;
  [[nodiscard]] std::vector<RecordId> in_field_order(std::vector<RecordId> ids, const Filter& filter,
                                                     const Limit& limit) const;

  RecordSource source_;
  FieldCache* cache_;
  const Caller* caller_;
  std::function<void()> catch_up_;
  WallTime now_;
};

}  // namespace storhfs
