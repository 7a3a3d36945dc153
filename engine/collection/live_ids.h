#pragma once

#include <deque>
#include <memory>

#include "engine/format/id_index.h"
#include "engine/util/mutex.h"

namespace storhfs {

/// The ids of a collection, for listings that run while it changes. Thread-safe.
class LiveIds {
 public:
  using Bookmark = std::shared_ptr<const void>;

  void assign(IdIndex index);
  /// Returns whether that changed anything.
  bool set(const RecordId& id, bool present);

  [[nodiscard]] std::vector<RecordId> page(const std::optional<RecordId>& after, std::size_t most) const;
  [[nodiscard]] std::vector<RecordId> all() const { return page(std::nullopt, SIZE_MAX); }
  [[nodiscard]] std::vector<RecordId> select(FunctionRef<bool(const RecordId&)> matches) const;
  [[nodiscard]] std::size_t size() const;

  [[nodiscard]] Bookmark bookmark();
  /// Takes time in proportion to the number of ids.
  [[nodiscard]] std::optional<RecordId> find_by_fingerprint(std::uint64_t fingerprint) const;

 private:
  using Departed = std::deque<RecordId>;

  mutable Mutex mutex_;
  IdIndex index_ GUARDED_BY(mutex_);
  std::weak_ptr<Departed> departed_ GUARDED_BY(mutex_);  // Bookmarks own the list, but never look inside.
};

}  // namespace storhfs
