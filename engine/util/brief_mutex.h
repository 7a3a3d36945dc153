#pragma once

#include <pthread.h>

#include <mutex>

#include "engine/util/mutex.h"
#include "engine/util/pinned.h"

namespace storhfs {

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
