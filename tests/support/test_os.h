#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <map>

#include "engine/os/os.h"
#include "engine/util/mutex.h"

namespace storhfs::test {

/// The real system, with its calls counted, a clock that moves only when told, and failures on demand.
class TestOs : public Os {
 public:
  long call(OsCall what, int fd, FunctionRef<long()> syscall) override {
    ++calls_[static_cast<std::size_t>(what)];
    if (const int error = before_call ? before_call(what, fd) : 0) return -error;
    return Os::call(what, fd, syscall);
  }

  [[nodiscard]] std::size_t threads() const override { return 1; }
  [[nodiscard]] Instant now() const override { return Instant(std::chrono::hours(1) + Duration(elapsed_)); }
  [[nodiscard]] WallTime wall_time() const override { return Os::wall_time() + Duration(wall_ahead_); }
  /// Runs `action` when the code next comes to that point, on the same thread.
  void stop_at(Point point, std::function<void()> action) {
    const Lock lock(mutex_);
    stops_[point] = std::move(action);
  }
  void reach(Point point) override {
    Lock lock(mutex_);
    const auto stop = stops_.extract(point);
    lock.unlock();
    if (stop) stop.mapped()();
  }

  void advance(Duration time) { elapsed_ += time.count(); }

  /// The files' own times do not follow.
  void advance_wall_time(Duration time) { wall_ahead_ += time.count(); }

  /// How many such calls there were since this was last asked.
  std::uint64_t take_count(OsCall what) { return calls_[static_cast<std::size_t>(what)].exchange(0); }

  /// Returns an errno to fail the call with, or 0.
  std::function<int(OsCall, int fd)> before_call;

 private:
  std::array<std::atomic<std::uint64_t>, 32> calls_{};
  std::atomic<Duration::rep> elapsed_ = 0;
  std::atomic<Duration::rep> wall_ahead_ = 0;
  Mutex mutex_;
  std::map<Point, std::function<void()>> stops_ GUARDED_BY(mutex_);
};

/// For files that nothing is going to crash.
class UnsyncedOs final : public Os {
 public:
  long call(OsCall what, int fd, FunctionRef<long()> syscall) override {
    return what == OsCall::kSync || what == OsCall::kSyncFilesystem ? 0 : Os::call(what, fd, syscall);
  }
};

}  // namespace storhfs::test
