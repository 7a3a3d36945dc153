#pragma once

#include <unordered_map>
#include "engine/os/caller.h"
#include "engine/query/query.h"

namespace storhfs {

/// What a collection's indexes can tell a query. An answer is empty if they cannot, or not just now. It may
/// be wrong about a record that changes during the call. Thread-safe.
class FieldIndexes : Pinned {
 public:
  /// The value of each record that has a scalar.
  using Ranking = std::unordered_map<RecordId, Scalar>;

  FieldIndexes() = default;
  virtual ~FieldIndexes() = default;

  [[nodiscard]] virtual std::vector<std::string> fields() const = 0;
  /// The records that match a condition that needs_scalar(), sorted.
  [[nodiscard]] virtual std::optional<std::vector<RecordId>> holders(const Caller& caller,
                                                                     const Condition& condition) const = 0;
  /// From a range index: the records that have a scalar which matches, or have had one. Sorted.
  [[nodiscard]] virtual std::optional<std::vector<RecordId>> in_range(const Caller& caller,
                                                                      const Condition& condition) const = 0;
  /// From a range index: the records that have a scalar. Sorted.
  [[nodiscard]] virtual std::optional<std::vector<RecordId>> ranked(const Caller& caller,
                                                                    const std::string& field) const = 0;
  [[nodiscard]] virtual std::optional<Ranking> ranking(const Caller& caller,
                                                       const std::string& field) const = 0;
  /// In no order, and perhaps with repeats.
  [[nodiscard]] virtual std::optional<std::vector<Scalar>> values(const Caller& caller,
                                                                  const std::string& field) const = 0;
};

}  // namespace storhfs
