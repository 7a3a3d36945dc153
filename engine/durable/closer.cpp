#include "engine/durable/closer.h"

#include <utility>

#include "engine/durable/limits.h"
#include "engine/os/thread.h"

namespace storhfs {

Closer::~Closer() {
  {
    const Lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Closer::close(File file) {
  const Lock lock(mutex_);
  if (files_.size() == durable_limits::kMostFilesToClose) return;
  if (!thread_.joinable()) thread_ = start_thread([this] { run(); });
  files_.push_back(std::move(file));
  changed_.notify_one();
}

void Closer::run() {
  Lock lock(mutex_);
  while (!stopping_) {
    while (!stopping_ && files_.empty()) lock.wait(changed_);
    auto files = std::exchange(files_, {});
    lock.unlock();
    files.clear();
    lock.lock();
  }
}

}  // namespace storhfs
