#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include "tests/support/outside_writer.h"
#include "tests/support/timeline.h"

namespace storhfs::test::concurrent {

/// A store with both collections, and where it is mounted.
struct Stage {
  fs::path root;
  std::array<fs::path, 2> mounts;
  std::array<bool, 2> batches;
};

/// A record's name as one mount shows it.
struct Via {
  std::size_t mount;
  std::size_t collection;
};

enum class Style : std::uint8_t {
  kTruncateFirst,
  kTruncateLast,
  kSynced,
  kAppended,
  kBroken,    ///< Refused at the write.
  kCutShort,  ///< Refused at the close.
};

/// Does things to one record, from any number of threads, and notes each.
class Recorder : Pinned {
 public:
  Recorder(const Stage& stage, const RecordId& id) : stage_(stage), id_(id) {}

  [[nodiscard]] const RecordId& id() const { return id_; }

  /// `meanwhile` runs between the last write and the close.
  void save(Via via, Style style, const std::function<void()>& meanwhile = {});
  void rename_onto(Via via, bool while_open);
  void unlink(Via via);
  void move_across(Via via);
  void move_aside(Via via);

  /// As the application, under storh's lock.
  void put(std::size_t collection) { write_outside(Act::kPut, collection); }
  void remove(std::size_t collection) { write_outside(Act::kDelete, collection); }

  /// Takes what the record has left on disk off it. The mounts must have been synced.
  Timeline finish();

 private:
  [[nodiscard]] fs::path shown(Via via) const;
  fs::path fresh_scratch_name(Via via);
  std::string fresh_bytes(Style style = Style::kTruncateFirst);
  void write_outside(Act act, std::size_t collection);
  /// For an operation without a draft. `call` returns as a system call does.
  void note_call(Act act, Via via, const std::function<int()>& call, std::string bytes = "");
  void note(Event event);

  const Stage& stage_;
  RecordId id_;
  std::atomic<Tick> clock_ = 1;
  std::atomic<std::uint64_t> serial_ = 0;
  std::mutex mutex_;
  std::vector<Event> events_;
};

}  // namespace storhfs::test::concurrent
