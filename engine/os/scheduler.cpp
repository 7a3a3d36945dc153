#include "engine/os/scheduler.h"

namespace storhfs {

void Scheduler::start() {
  thread_ = std::thread([this] { run(); });
}

void Scheduler::stop() {
  decltype(tasks_) dropped;
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    dropped.swap(tasks_);
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Scheduler::after(Duration delay, std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  if (stopping_) return;
  const auto added = tasks_.emplace(os_.now() + delay, std::move(task));
  if (added == tasks_.begin()) changed_.notify_one();
}

void Scheduler::run_due() {
  while (true) {
    decltype(tasks_)::node_type task;
    {
      const std::scoped_lock lock(mutex_);
      if (tasks_.empty() || tasks_.begin()->first > os_.now()) return;
      task = tasks_.extract(tasks_.begin());
    }
    try {
      task.mapped()();
    } catch (const std::exception& error) {
      log_.write(LogLevel::kError, error.what());
    }
  }
}

void Scheduler::run() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (tasks_.empty()) {
      changed_.wait(lock);
    } else {
      changed_.wait_for(lock, tasks_.begin()->first - os_.now());
    }
    lock.unlock();
    run_due();
    lock.lock();
  }
}

}  // namespace storhfs
