#include "fusefs/vfs/invalidation_queue.h"

#include <utility>

#include "engine/os/thread.h"
#include "fusefs/vfs/limits.h"

namespace storhfs {

void InvalidationQueue::drop_attributes(NodeId node) {
  if (node != NodeId::kNone) kernel_.drop_attributes(node);
}

void InvalidationQueue::drop_entry(NodeId directory, std::string name) {
  if (directory == NodeId::kNone) return;
  const Lock lock(mutex_);
  if (stopping_) return;
  const auto [names, first] = pending_.try_emplace(directory);
  names->second.insert(std::move(name));
  if (!first) return;
  ready_.push_back(directory);
  if (threads_.size() < std::min(pending_.size(), vfs_limits::kMostInvalidators))
    threads_.push_back(start_thread([this] { run(); }));
  work_.notify_one();
}

void InvalidationQueue::run() {
  kernel_.prepare_thread();
  Lock lock(mutex_);
  while (true) {
    while (!stopping_ && ready_.empty()) lock.wait(work_);
    if (stopping_) return;
    const NodeId directory = ready_.front();
    ready_.pop_front();
    const auto names = std::exchange(pending_[directory], {});
    lock.unlock();
    for (const std::string& name : names) {
      if (name.empty()) {
        kernel_.drop_pages(directory);
      } else {
        kernel_.drop_entry(directory, name);
      }
    }
    lock.lock();
    if (pending_[directory].empty()) {
      pending_.erase(directory);
      sent_.notify_all();
    } else {
      ready_.push_back(directory);
    }
  }
}

bool InvalidationQueue::is_idle() {
  const Lock lock(mutex_);
  return pending_.empty();
}

void InvalidationQueue::wait_until_sent() {
  Lock lock(mutex_);
  while (!stopping_ && !pending_.empty()) lock.wait(sent_);
}

void InvalidationQueue::stop() {
  Lock lock(mutex_);
  stopping_ = true;
  auto threads = std::exchange(threads_, {});
  lock.unlock();
  work_.notify_all();
  sent_.notify_all();
  for (std::jthread& thread : threads) thread.join();
}

}  // namespace storhfs
