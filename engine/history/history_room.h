#pragma once

#include <atomic>
#include <memory>

#include "engine/os/directory.h"
#include "engine/util/error.h"

namespace storhfs {

/// The history cannot be written. Nothing in the store has changed.
class HistoryUnwritable : public Error {
 public:
  explicit HistoryUnwritable(const Error& cause);
};

/// Keeps the history from filling the disk on which the application writes. It leaves free a tenth of the
/// disk or 1 GiB, whichever is less. A history that is smaller than that leaves only its own size, since it
/// is not what has filled the disk. Thread-safe.
class HistoryRoom : Pinned {
 public:
  /// An undo, or the second half of a move, may use half of what is left free.
  enum class Need : std::uint8_t { kUsual, kUrgent };
  /// Its bytes count as taken for as long as it lives.
  using Promise = std::shared_ptr<const void>;

  /// About what an entry takes besides the record's versions.
  static constexpr std::uint64_t kEntryBytes = 400;

  explicit HistoryRoom(const Directory& root) : root_(root) {}

  // Both throw HistoryUnwritable.
  void require(std::uint64_t bytes, Need need) const;
  /// For a change that is acknowledged before it is recorded.
  [[nodiscard]] Promise promise(std::uint64_t bytes);

 private:
  const Directory& root_;
  std::shared_ptr<std::atomic<std::uint64_t>> promised_ = std::make_shared<std::atomic<std::uint64_t>>();
};

}  // namespace storhfs
