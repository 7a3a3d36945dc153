#pragma once

#include <chrono>
#include <optional>
#include "engine/query/datum.h"
#include "engine/util/time_text.h"

namespace storhfs {

enum class Operator : std::uint8_t {
  kEq,
  kNeq,
  kGt,
  kGte,
  kLt,
  kLte,
  kPrefix,
  kExists,
  kMissing,
  kContains,
  kContainsInAnyCase,
  kHas,
  kIn,
  kNotIn,
};

struct Condition {
  /// An accent can be a part of its letter, or follow it. Both are the same text.
  enum class Accents : std::uint8_t { kNone, kComposed };

  static Condition of(std::string field, Operator op, std::vector<Datum> operands);

  std::string field;
  Operator op;
  /// Scalars. kEq, kNeq, kHas, kIn and kNotIn look for any of them. kExists and kMissing have none, and the
  /// rest one. That of kContainsInAnyCase is case-folded.
  std::vector<Datum> operands;
  /// Of the operands.
  Accents accents = Accents::kNone;

  [[nodiscard]] bool matches(const Datum& datum) const;
  /// The same for a value in an index, which has a long number only as the nearest float.
  [[nodiscard]] bool may_match(Scalar listed) const;
  /// Whether it matches just its operands, so that an index can look each up.
  [[nodiscard]] bool is_equality() const {
    return (op == Operator::kEq || op == Operator::kIn) && accents == Accents::kNone;
  }
  /// Whether only a scalar can match, and so only a record that the field's index lists.
  [[nodiscard]] bool needs_scalar() const;
};

/// Tests that a record passes or fails whatever the other records are.
struct Filter {
  std::vector<Condition> conditions;
  std::optional<RecordId> after;
  std::vector<Moment> since;
  std::vector<Moment> until;
  std::vector<Moment> modified_since;

  /// Those that need only the id.
  [[nodiscard]] bool admits(const RecordId& id, WallTime now) const;
  [[nodiscard]] bool admits_mtime(WallTime mtime, WallTime now) const;
  /// The fields that the others need, each once.
  [[nodiscard]] std::vector<std::string> fields() const;
  /// `data` starts with one for each of `fields`, which start with fields().
  [[nodiscard]] bool admits(std::span<const std::string> fields, std::span<const Datum> data) const;
};

struct Limit {
  std::uint64_t count;
  bool from_end;
  std::string order;
};

/// Filters, each but the last followed by a limit. Each works on what the one before has left.
struct Query {
  struct Stage {
    Filter filter;
    std::optional<Limit> limit;
  };

  std::vector<Stage> stages = std::vector<Stage>(1);
  /// For the limits that are added from now on.
  std::string order{kIdField};

  Filter& filter() { return stages.back().filter; }
  void add_limit(std::uint64_t count, bool from_end);
  [[nodiscard]] bool has_limit() const { return stages.size() > 1; }
  /// Whether its answer says anything about what records hold.
  [[nodiscard]] bool reads_records() const;
  [[nodiscard]] bool selects_all() const;
  [[nodiscard]] bool needs_mtimes() const;
  /// Whether a record can leave the answer just because time passes.
  [[nodiscard]] bool loses_records_with_time() const;
  [[nodiscard]] bool admits_mtime(WallTime mtime, WallTime now) const;
  /// Whether a record passes every filter but those on its mtime. Throws ContentError for a corrupt one, if
  /// it must be read.
  [[nodiscard]] bool admits(const RecordId& id, std::string_view text, WallTime now) const;
};

}  // namespace storhfs
