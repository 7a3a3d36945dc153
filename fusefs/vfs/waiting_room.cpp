#include "fusefs/vfs/waiting_room.h"

#include <algorithm>

#include "engine/os/thread.h"
#include "fusefs/vfs/limits.h"

namespace storhfs {

/// Waits for a lock for as long as anyone is in its line.
class WaitingRoom::LineKeeper final : public Caller {
 public:
  LineKeeper(WaitingRoom& room, std::string path) : room_(room), path_(std::move(path)) {}

  [[nodiscard]] bool interrupted() const override {
    const Lock lock(room_.mutex_);
    return room_.closed_ || room_.lines_.at(path_).waiters.empty();
  }

 private:
  WaitingRoom& room_;
  std::string path_;
};

void WaitingRoom::start_watching() {
  if (!watcher_.joinable()) watcher_ = start_thread([this] { watch(); });
  changed_.notify_one();
}

void WaitingRoom::park(const LockBusy& busy, Waiter waiter) {
  Lock lock(mutex_);
  if (closed_) {
    lock.unlock();
    waiter.resume(nullptr);
    return;
  }
  Line& line = lines_[busy.path()];
  if (!line.served) {
    start_watching();
    line.thread = start_thread([this, busy] { serve(busy); });
    line.served = true;
  }
  const auto place = waiter.blocks_directory ? line.waiters.begin() : line.waiters.end();
  line.waiters.insert(place, std::move(waiter));
}

void WaitingRoom::park(const NotYet& not_yet, Waiter waiter) {
  Lock lock(mutex_);
  if (closed_) {
    lock.unlock();
    waiter.resume(nullptr);
    return;
  }
  start_watching();
  others_.emplace_back(not_yet, std::move(waiter));
  must_look_ = true;  // It may have become ready on the way here.
}

void WaitingRoom::look_again() {
  const Lock lock(mutex_);
  if (others_.empty()) return;
  must_look_ = true;
  changed_.notify_one();
}

bool WaitingRoom::blocks_a_directory() {
  const Lock lock(mutex_);
  return std::ranges::any_of(lines_, [](const auto& line) {
    return !line.second.waiters.empty() && line.second.waiters.front().blocks_directory;
  });
}

/// Ends the line's service if it is empty.
std::optional<WaitingRoom::Waiter> WaitingRoom::take_first(const std::string& path) {
  const Lock lock(mutex_);
  Line& line = lines_.at(path);
  line.served = !line.waiters.empty();
  if (!line.served) return std::nullopt;
  Waiter first = std::move(line.waiters.front());
  line.waiters.pop_front();
  return first;
}

void WaitingRoom::serve(const LockBusy& busy) {
  const LineKeeper keeper(*this, busy.path());
  for (Instant run_began = std::chrono::steady_clock::now();;) {
    LockPtr lock;
    try {
      if (!keeper.interrupted()) lock = FileLock::take_existing(keeper, busy.root(), busy.path());
    } catch (const std::exception&) {
      lock = nullptr;  // The waiter tries by itself, and so meets the failure or waits again.
    }
    auto first = take_first(busy.path());
    if (!first) return;
    first->lock_wait.reset();
    first->resume(std::move(lock));
    if (std::chrono::steady_clock::now() - run_began < vfs_limits::kLongestRun) continue;
    std::this_thread::sleep_for(vfs_limits::kPauseAfterRun);
    run_began = std::chrono::steady_clock::now();
  }
}

/// Of those that are ready it takes only the first, since that one may leave the others unready again.
std::vector<WaitingRoom::Waiter> WaitingRoom::take_due() {
  std::vector<Waiter> due;
  for (auto& [path, line] : lines_) {
    for (Waiter& waiter : std::exchange(line.waiters, {})) {
      if (waiter.interrupted()) {
        due.push_back(std::move(waiter));
      } else {
        line.waiters.push_back(std::move(waiter));
      }
    }
  }
  must_look_ = false;
  for (auto at = others_.begin(); at != others_.end();) {
    const bool ready = !must_look_ && (*at->first.ready)();
    must_look_ = must_look_ || ready;
    if (ready || closed_ || at->second.interrupted()) {
      due.push_back(std::move(at->second));
      at = others_.erase(at);
    } else {
      ++at;
    }
  }
  return due;
}

void WaitingRoom::watch() {
  Lock lock(mutex_);
  while (!closed_ || !others_.empty()) {
    const bool anyone =
        !others_.empty() || std::ranges::any_of(lines_, [](const auto& line) { return line.second.served; });
    if (!anyone) {
      lock.wait(changed_);
    } else if (!must_look_ && !closed_) {
      lock.wait_for(changed_, vfs_limits::kBetweenLooks);
    }
    std::vector<Waiter> due = take_due();
    lock.unlock();
    for (Waiter& waiter : due) {
      waiter.lock_wait.reset();
      waiter.resume(nullptr);
    }
    lock.lock();
  }
}

void WaitingRoom::close() {
  std::vector<std::jthread> threads;  // Joined once the mutex is released.
  const Lock lock(mutex_);
  closed_ = true;
  changed_.notify_one();
  threads.push_back(std::move(watcher_));
  for (auto& [path, line] : lines_) threads.push_back(std::move(line.thread));
}

}  // namespace storhfs
