#pragma once

#include <memory>

#include "engine/util/mutex.h"

namespace storhfs {

/// Keeps requests out of the scratch directories while one of those moves into the store.
class AdoptionGate : Pinned {
 public:
  /// For a request. It may hold several at once, so a closer that only waits does not keep it out.
  [[nodiscard]] std::shared_ptr<void> pass() {
    Lock lock(mutex_);
    while (is_closed_) lock.wait(changed_);
    ++passing_;
    return {this, [](AdoptionGate* gate) { gate->leave(); }};
  }

  /// The caller holds no pass.
  [[nodiscard]] std::shared_ptr<void> close() {
    Lock lock(mutex_);
    while (is_closed_ || passing_ > 0) lock.wait(changed_);
    is_closed_ = true;
    return {this, [](AdoptionGate* gate) { gate->reopen(); }};
  }

 private:
  void leave() {
    const Lock lock(mutex_);
    if (--passing_ == 0) changed_.notify_all();
  }
  void reopen() {
    const Lock lock(mutex_);
    is_closed_ = false;
    changed_.notify_all();
  }

  Mutex mutex_;
  std::condition_variable changed_;
  std::size_t passing_ GUARDED_BY(mutex_) = 0;
  bool is_closed_ GUARDED_BY(mutex_) = false;
};

}  // namespace storhfs
