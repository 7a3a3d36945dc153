#include "fusefs/vfs/prefetcher.h"

#include <system_error>

#include "engine/os/thread.h"
#include "engine/util/scope_exit.h"
#include "fusefs/vfs/limits.h"
#include "fusefs/vfs/listing.h"

namespace storhfs {

void Prefetcher::run_if_due(const Caller& reader, NodeDemand& demand, FunctionRef<std::string()> path) {
  const auto stretch = demand.begin_prefetch();
  if (!stretch) return;
  bool may_need_another = false;
  const ScopeExit end([&] { demand.end_prefetch(may_need_another); });
  const auto job = std::make_shared<Job>(path(), *stretch);
  may_need_another = run(reader, job) && job->has_more_to_do;
}

bool Prefetcher::run(const Caller& reader, const std::shared_ptr<Job>& job) {
  Lock lock(mutex_);
  if (stopping_ || running_) return false;
  try {
    thread_ = start_thread([this, job] {
      list(*job);
      const Lock own(mutex_);
      running_.reset();
      ended_.notify_all();
    });
  } catch (const std::system_error&) {
    return false;  // The reader's own lookups do as well.
  }
  running_ = job;
  std::size_t seen = 0;
  for (Duration stalled{}; running_ == job && stalled < vfs_limits::kLongestStall;) {
    lock.wait_for(ended_, vfs_limits::kBetweenLooks);
    if (reader.interrupted()) job->is_cancelled = true;
    const std::size_t before = std::exchange(seen, job->listed);
    stalled = seen == before ? stalled + vfs_limits::kBetweenLooks : Duration();
  }
  job->is_cancelled = true;
  return running_ != job;
}

void Prefetcher::list(Job& job) {
  const auto& after = job.stretch.after;
  kernel_.list_directory(job.path, after ? cookie_of(*after) : Cookie::kStart, [&](std::string_view name) {
    if (++job.listed < job.stretch.most) return !job.is_cancelled && !stopping_;
    job.has_more_to_do = name >= job.stretch.furthest.text();
    return false;
  });
}

void Prefetcher::stop() {
  Lock lock(mutex_);
  stopping_ = true;
  std::jthread thread = std::move(thread_);
  lock.unlock();
  if (thread.joinable()) thread.join();
}

}  // namespace storhfs
