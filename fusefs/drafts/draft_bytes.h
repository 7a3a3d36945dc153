#pragma once

#include "engine/durable/durable_tree.h"
#include "engine/os/content.h"
#include "engine/util/mutex.h"

#include <atomic>
#include <vector>

namespace storhfs {

/// The memory that the drafts of a mount share. Thread-safe.
class DraftBudget : Pinned {
 public:
  /// Drafts that do not fit go to the state directory of `tree`.
  DraftBudget(DurableTree& tree, std::uint64_t limit) : tree_(tree), limit_(limit) {}

  [[nodiscard]] std::uint64_t used() const { return used_; }

 private:
  friend class DraftBytes;

  /// Returns false, with nothing taken, if they do not fit.
  bool take(std::uint64_t bytes);
  /// It has no name, so it goes with its descriptor.
  File make_spill_file();

  DurableTree& tree_;
  std::uint64_t limit_;
  std::atomic<std::uint64_t> used_ = 0;
  Mutex loading_;  // Held while a spilled draft is whole in memory.
};

/// The bytes of one draft: in memory while the budget allows, and otherwise in a file. Not thread-safe.
class DraftBytes : Pinned {
 public:
  explicit DraftBytes(DraftBudget& budget) : budget_(budget) {}
  ~DraftBytes() { budget_.used_ -= reserved_; }

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::string read(std::uint64_t offset, std::uint64_t size) const;
  /// Only one spilled draft at a time is loaded, so `use` must not wait for another draft.
  void with_all(FunctionRef<void(std::string_view)> use) const;

  void write(std::uint64_t offset, std::string_view bytes);
  void resize(std::uint64_t size);
  void assign(const Content& content);

 private:
  void make_room(std::uint64_t size);
  void release_memory();

  DraftBudget& budget_;
  std::uint64_t size_ = 0;
  std::uint64_t reserved_ = 0;  // Of the budget.
  std::vector<char> memory_;
  std::optional<File> spilled_;
};

}  // namespace storhfs
