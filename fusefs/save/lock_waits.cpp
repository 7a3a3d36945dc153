#include "fusefs/save/lock_waits.h"

#include "engine/os/file_lock.h"

namespace storhfs {
namespace {

constexpr Duration kPatienceInKernelLock = std::chrono::milliseconds(40);
constexpr Duration kTimeToComeBack = std::chrono::seconds(2);

}  // namespace

void LockWaits::run(const Caller& caller, NodeId directory, Editor& editor,
                    FunctionRef<void(const Caller&)> work) {
  std::unique_lock lock(mutex_);
  const auto earlier = waits_.extract(caller.thread());
  lock.unlock();
  // The kernel tries only twice, and a caller without a thread id could not be told from others.
  if ((earlier && earlier.mapped().expires > os_.now()) || caller.thread() == 0) {
    work(caller);
    return;
  }
  try {
    work(CallerWithPatience(caller, kPatienceInKernelLock));
    return;
  } catch (const LockBusy&) {
    caller.stop_if_interrupted();
  }
  lock.lock();
  waits_[caller.thread()] = {directory, &editor, os_.now() + kTimeToComeBack};
  lock.unlock();
  invalidations_.drop_attributes(directory);
  throw Error(ESTALE, "the store is locked");
}

bool LockWaits::pass(const Caller& caller, NodeId directory) {
  std::unique_lock lock(mutex_);
  std::erase_if(waits_, [&](const auto& wait) { return wait.second.expires <= os_.now(); });
  const auto own = waits_.find(caller.thread());
  if (own == waits_.end() || own->second.directory != directory || own->second.over) {
    return std::ranges::none_of(waits_, [&](const auto& wait) { return wait.second.directory == directory; });
  }
  Wait wait = own->second;
  waits_.erase(own);
  lock.unlock();
  std::ignore = wait.editor->writer()->lock(caller);
  wait.expires = os_.now() + kTimeToComeBack;
  wait.over = true;
  lock.lock();
  waits_[caller.thread()] = wait;
  return false;
}

}  // namespace storhfs
