#include "engine/os/scheduler.h"

#include "engine/os/thread.h"

namespace storhfs {

void Scheduler::start() {
  thread_ = start_thread([this] { run(); });
}

void Scheduler::stop() {
  decltype(tasks_) dropped;
  {
    const Lock lock(mutex_);
    stopping_ = true;
    dropped.swap(tasks_);
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Scheduler::after(Duration delay, std::function<void()> task) {
  const Lock lock(mutex_);
  if (stopping_) return;
  const auto added = tasks_.emplace(os_.now() + delay, std::move(task));
  if (added == tasks_.begin()) changed_.notify_one();
}

void Scheduler::run_due() {
  while (true) {
    decltype(tasks_)::node_type task;
    {
      const Lock lock(mutex_);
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
  Lock lock(mutex_);
  while (!stopping_) {
    if (tasks_.empty()) {
      lock.wait(changed_);
    } else {
      lock.wait_for(changed_, tasks_.begin()->first - os_.now());
    }
    lock.unlock();
    run_due();
    lock.lock();
  }
}

}  // namespace storhfs
