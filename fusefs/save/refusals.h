#pragma once

#include <deque>
#include <mutex>

#include "engine/os/caller.h"
#include "engine/os/content.h"
#include "engine/store/store.h"

namespace storhfs {

/// The saves that were refused: why, and the bytes. They are kept in the state directory, or in memory if
/// that cannot be written, and each is shown only to those who may read its record.
class Refusals : Pinned {
 public:
  static constexpr std::size_t kMost = 500;
  static constexpr std::uint64_t kMostBytes = std::uint64_t{256} << 20U;

  struct Subject {
    std::string path;          ///< In the mount.
    std::string backing_path;  ///< Of the record, which need not exist.
    Ownership owner;
  };

  explicit Refusals(Store& store) : store_(store) {}

  /// Returns the refusal's name in `rejected/`.
  std::string add(const Subject& subject, std::string_view bytes, const Error& error);
  void remove(const std::string& name);

  [[nodiscard]] std::string errors_text(const Caller& caller);
  [[nodiscard]] std::vector<std::string> names(const Caller& caller);
  /// Null if there is none that the caller may read.
  [[nodiscard]] ContentPtr open(const Caller& caller, std::string_view name);

 private:
  struct Refusal {
    std::string name;
    std::string line;
    std::string backing_path;
    Ownership owner;
    std::uint64_t size = 0;
    ContentPtr in_memory;
  };

  void load();
  void keep_on_disk(const Refusal& refusal, std::string_view bytes) const;
  void remove_from_disk(const std::string& name) const;
  void make_room(std::uint64_t size);
  [[nodiscard]] bool may_read(const Caller& caller, const Refusal& refusal) const;

  Store& store_;
  std::mutex mutex_;  // Guards all below.
  bool loaded_ = false;
  WallTime last_time_;
  std::deque<Refusal> refusals_;  // Oldest first.
};

}  // namespace storhfs
