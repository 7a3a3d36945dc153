#pragma once

#include <pthread.h>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "engine/util/pinned.h"

#ifdef __clang__
#define STORHFS_LOCKING(attribute) __attribute__((attribute))
#else
#define STORHFS_LOCKING(attribute)
#endif

#define CAPABILITY STORHFS_LOCKING(capability("mutex"))
#define SCOPED_CAPABILITY STORHFS_LOCKING(scoped_lockable)
#define GUARDED_BY(mutex) STORHFS_LOCKING(guarded_by(mutex))
#define REQUIRES(...) STORHFS_LOCKING(requires_capability(__VA_ARGS__))
#define ACQUIRE(...) STORHFS_LOCKING(acquire_capability(__VA_ARGS__))
#define RELEASE(...) STORHFS_LOCKING(release_capability(__VA_ARGS__))

namespace storhfs {

/// A mutex that clang's -Wthread-safety understands. Mark what it protects with GUARDED_BY.
class CAPABILITY Mutex : Pinned {
 public:
  Mutex() = default;
  void lock() ACQUIRE() { native_.lock(); }
  void unlock() RELEASE() { native_.unlock(); }

 private:
  friend class Lock;
  std::mutex native_;
};

/// Holds a Mutex until the scope ends.
class SCOPED_CAPABILITY Lock : Pinned {
 public:
  explicit Lock(Mutex& mutex) ACQUIRE(mutex) : native_(mutex.native_) {}
  ~Lock() RELEASE() = default;

  void lock() ACQUIRE() { native_.lock(); }
  void unlock() RELEASE() { native_.unlock(); }

  // Call both in a loop that tests the condition: the compiler cannot check a predicate in a lambda.
  void wait(std::condition_variable& signal) {
    signal.wait(native_);  // NOLINT(bugprone-spuriously-wake-up-functions,cert-con36-c,cert-con54-cpp)
  }
  /// Returns false if the time ran out.
  bool wait_for(std::condition_variable& signal, std::chrono::nanoseconds time) {
    // NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions,cert-con36-c,cert-con54-cpp)
    return signal.wait_for(native_, time) == std::cv_status::no_timeout;
  }
  /// Returns false if the deadline has passed.
  bool wait_until(std::condition_variable& signal, std::chrono::steady_clock::time_point deadline) {
    // NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions)
    return signal.wait_until(native_, deadline) == std::cv_status::no_timeout;
  }

 private:
  std::unique_lock<std::mutex> native_;
};

/// A mutex that is held for less time than going to sleep takes, and so is waited for by spinning at first.
class CAPABILITY BriefMutex : Pinned {
 public:
  BriefMutex() = default;
  ~BriefMutex() { ::pthread_mutex_destroy(&mutex_); }

  void lock() ACQUIRE() { ::pthread_mutex_lock(&mutex_); }
  void unlock() RELEASE() { ::pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t mutex_ = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
};

/// Holds a BriefMutex until the scope ends.
class SCOPED_CAPABILITY BriefLock : Pinned {
 public:
  explicit BriefLock(BriefMutex& mutex) ACQUIRE(mutex) : native_(mutex) {}
  ~BriefLock() RELEASE() = default;

  void lock() ACQUIRE() { native_.lock(); }
  void unlock() RELEASE() { native_.unlock(); }

 private:
  std::unique_lock<BriefMutex> native_;
};

}  // namespace storhfs
