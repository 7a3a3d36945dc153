#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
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
  bool stand_by(std::unique_lock<std::mutex>& lock);
  void call_someone(std::unique_lock<std::mutex>& lock);

  std::function<void()> add_thread_;
  std::atomic<std::uint64_t> answers_ = 0;  // Odd while the reader is answering.
  std::atomic<bool> watched_ = false;       // A thread is standing by, or has been called to.

  std::mutex mutex_;  // Guards all below.
  std::condition_variable changed_;
  bool held_ = false;
  bool standby_wanted_ = false;
  bool ended_ = false;
  std::size_t waiting_ = 0;
};

}  // namespace storhfs
