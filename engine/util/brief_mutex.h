#pragma once

#include <pthread.h>
#include "engine/util/pinned.h"

namespace storhfs {

/// A mutex that is held for less time than going to sleep takes, and so is waited for by spinning at first.
class BriefMutex : Pinned {
 public:
  BriefMutex() = default;
  ~BriefMutex() { ::pthread_mutex_destroy(&mutex_); }

  void lock() { ::pthread_mutex_lock(&mutex_); }
  void unlock() { ::pthread_mutex_unlock(&mutex_); }

 private:
  pthread_mutex_t mutex_ = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
};

}  // namespace storhfs
