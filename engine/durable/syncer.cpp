#include "engine/durable/syncer.h"

#include <algorithm>
#include <utility>

#include "engine/os/thread.h"

namespace storhfs {

Syncer::Batch::~Batch() {
  Lock lock(syncer_.mutex_);
  std::erase_if(syncer_.jobs_, [this](const Job& job) { return job.batch == this; });
  while (running_ > 0) lock.wait(ended_);
}

void Syncer::Batch::start(const File& file) {
  if (syncer_.most_threads_ == 0) file.start_sync();
  syncer_.add({this, &file});
}

void Syncer::Batch::finish() {
  while (const auto job = syncer_.take_job_of(*this)) job->file->sync();
  Lock lock(syncer_.mutex_);
  while (running_ > 0) lock.wait(ended_);
  if (failure_) throw Error(*failure_);
}

Syncer::~Syncer() {
  std::vector<std::jthread> threads;  // Joined once the mutex is released.
  const Lock lock(mutex_);
  stopping_ = true;
  wanted_.notify_all();
  threads = std::move(threads_);
}

void Syncer::add(Job job) {
  Lock lock(mutex_);
  jobs_.push_back(job);
  try {
    if (jobs_.size() > idle_ && threads_.size() < most_threads_)
      threads_.push_back(start_thread([this] { run(); }));
  } catch (const std::system_error&) {
    return;  // finish() does what no thread has taken.
  }
  lock.unlock();
  wanted_.notify_one();
}

std::optional<Syncer::Job> Syncer::take_job_of(const Batch& batch) {
  const Lock lock(mutex_);
  const auto found = std::ranges::find(jobs_, &batch, &Job::batch);
  if (found == jobs_.end()) return std::nullopt;
  const Job job = *found;
  jobs_.erase(found);
  return job;
}

void Syncer::run() {
  Lock lock(mutex_);
  while (true) {
    ++idle_;
    while (!stopping_ && jobs_.empty()) lock.wait(wanted_);
    --idle_;
    if (stopping_) return;
    const auto [batch, file] = jobs_.front();
    jobs_.pop_front();
    ++batch->running_;
    lock.unlock();
    std::optional<Error> failure;
    try {
      file->sync();
    } catch (const Error& error) {
      failure.emplace(error.code(), error.what());
    }
    lock.lock();
    if (failure) batch->failure_ = std::exchange(failure, std::nullopt);
    if (--batch->running_ == 0) batch->ended_.notify_one();
  }
}

}  // namespace storhfs
