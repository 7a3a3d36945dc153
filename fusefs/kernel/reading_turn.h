#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include "engine/util/mutex.h"
#include "engine/util/pinned.h"

namespace storhfs {

/// Lets one thread at a time wait for requests. Waking another for each request would cost more than most
/// answers do, so the reader may keep its turn while it answers; a waiting thread takes the turn over if that
/// lasts for more than about two milliseconds. Nobody wakes while no requests come.
class ReadingTurn : Pinned {
 public:
  /// `add_thread` is called when the turn needs a thread to pass to and none is waiting.
  explicit ReadingTurn(std::function<void()> add_thread) : add_thread_(std::move(add_thread)) {}

  /// Waits for the turn. False once end() has been called.
  bool take();
  void pass_on();
  /// Returns a ticket for still_held().
  std::uint64_t keep_while_answering();
  bool still_held(std::uint64_t ticket);
  void end();

 private:
  /// Returns whether it has taken the turn over.
  bool stand_by(Lock& lock) REQUIRES(mutex_);
  void call_someone(bool one_is_waiting);

  std::function<void()> add_thread_;
  std::atomic<std::uint64_t> answers_ = 0;  // Odd while the reader is answering.
  std::atomic<bool> watched_ = false;       // A thread is standing by, or has been called to.

  Mutex mutex_;
  std::condition_variable changed_;
  bool held_ GUARDED_BY(mutex_) = false;
  bool standby_wanted_ GUARDED_BY(mutex_) = false;
  bool ended_ GUARDED_BY(mutex_) = false;
  std::size_t waiting_ GUARDED_BY(mutex_) = 0;
};

}  // namespace storhfs
