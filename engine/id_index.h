#pragma once

#include <optional>
#include <vector>

#include "engine/base/function_ref.h"
#include "engine/base/record_id.h"

namespace storhfs {

/// A sorted set of ids in short arrays: little more than the ids' own bytes, and a change moves only one
/// array. Not thread-safe.
class IdIndex {
 public:
  IdIndex() = default;
  /// `ids` may be in any order, with repeats.
  explicit IdIndex(std::vector<RecordId> ids);

  /// Both return whether the set changed.
  bool insert(const RecordId& id);
  bool erase(const RecordId& id);

  /// Visits the ids greater than `after`, in order, while `visit` returns true.
  void scan(const std::optional<RecordId>& after, FunctionRef<bool(const RecordId&)> visit) const;

  [[nodiscard]] bool contains(const RecordId& id) const;
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t bytes() const;

 private:
  using Chunk = std::vector<RecordId>;

  /// The chunk in which `id` is, or belongs. There is at least one.
  [[nodiscard]] std::size_t chunk_for(const RecordId& id) const;

  std::vector<Chunk> chunks_;  // In order, and none empty.
  std::size_t size_ = 0;
};

}  // namespace storhfs
