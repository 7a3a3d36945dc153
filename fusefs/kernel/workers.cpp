#include "fusefs/kernel/workers.h"

#include <fcntl.h>
#include <fuse_lowlevel.h>
#include <linux/fuse.h>
#include <poll.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <array>
#include <cerrno>
#include <csignal>
#include <memory>

#include "engine/os/os.h"
#include "engine/os/thread.h"
#include "engine/util/error.h"
#include "engine/util/scope_exit.h"
#include "fusefs/kernel/limits.h"
#include "fusefs/kernel/raw_reply.h"
#include "fusefs/kernel/request_kinds.h"

namespace storhfs {
namespace {

/// FUSE_STATX, which older headers lack. libfuse 3.18.2 never answers it if it was built without statx. Told
/// ENOSYS, the kernel asks for the plain attributes from then on.
constexpr std::uint32_t kStatx = 52;

}  // namespace

Workers::Workers(fuse_session* session, RequestCounts& counts, std::size_t most_threads)
    : session_(session),
      counts_(counts),
      most_threads_(most_threads),
      spins_(Os().threads() > 1),
      ended_(::eventfd(0, EFD_CLOEXEC)),
      usual_times_(counts.kinds().size()) {
  if (!ended_) throw Error::from_os(errno, "create", "an eventfd");
  if (::fcntl(fuse_session_fd(session_), F_SETFL, O_NONBLOCK) != 0)
    throw Error::from_os(errno, "prepare", "/dev/fuse");
  counts_.add_idle_workers(static_cast<std::ptrdiff_t>(most_threads));
  add_thread();
}

Workers::~Workers() {
  Lock lock(mutex_);
  stopping_ = true;
  std::vector<std::jthread> threads = std::move(threads_);
  lock.unlock();
  turn_.end();
  ::eventfd_write(ended_.get(), 1);
  for (std::jthread& thread : threads) thread.join();
}

void Workers::add_thread() {
  const Lock lock(mutex_);
  if (stopping_ || threads_.size() >= most_threads_) return;
  try {
    threads_.push_back(start_thread([this] { run(); }));
  } catch (const std::system_error&) {
    if (threads_.empty()) throw;  // Otherwise those that we have will do.
  }
}

// Not fuse_session_receive_buf(), which reports a failure if an unmount overtakes it.
std::optional<std::size_t> Workers::receive(std::span<char> buffer) {
  // A program's next request comes sooner than a sleeping thread can be woken.
  constexpr std::chrono::microseconds kSpin{50};
  const auto spin_until = std::chrono::steady_clock::now() + kSpin;
  while (!stopping_ && fuse_session_exited(session_) == 0) {
    const ssize_t size = ::read(fuse_session_fd(session_), buffer.data(), buffer.size());
    if (size >= 0) return size;
    if (const int error = errno; error != EAGAIN && error != EINTR && error != ENOENT) {
      if (error != ENODEV && error != ECONNABORTED) failure_ = error;
      fuse_session_exit(session_);
      break;
    }
    if (spins_ && std::chrono::steady_clock::now() < spin_until) {
      ::sched_yield();
    } else {
      std::array<pollfd, 2> sources = {{{fuse_session_fd(session_), POLLIN, 0}, {ended_.get(), POLLIN, 0}}};
      ::poll(sources.data(), sources.size(), -1);
    }
  }
  ::eventfd_write(ended_.get(), 1);
  return std::nullopt;
}

bool Workers::has_other_callers(std::uint32_t caller) {
  in_a_row_ = std::exchange(last_caller_, caller) == caller ? in_a_row_ + 1 : 0;
  return in_a_row_ < kernel_limits::kAlone;
}

void Workers::answer(const fuse_buf& request, std::atomic<Duration>& usual_time) {
  const Instant start = std::chrono::steady_clock::now();
  fuse_session_process_buf(session_, &request);
  // Capped, so that one answer in which the thread lost its core does not count for many.
  const Duration time =
      std::min<Duration>(std::chrono::steady_clock::now() - start, 4 * kernel_limits::kWorthAnotherWorker);
  usual_time.store(((7 * usual_time.load(std::memory_order_relaxed)) + time) / 8, std::memory_order_relaxed);
}

void Workers::run() {
  // Left as it comes, so that only the pages that requests reach take memory.
  const auto memory = std::make_unique_for_overwrite<std::array<char, kernel_limits::kLargestRequest>>();
  for (bool reading = false; reading || turn_.take();) {
    const auto size = receive(*memory);
    if (!size) return;
    const fuse_buf buffer{.size = *size, .mem = memory->data()};
    const auto& header = *static_cast<const fuse_in_header*>(buffer.mem);
    const std::size_t kind = request_kind(header.opcode);
    counts_.add(kind);
    if (header.opcode == kStatx) {
      fail_request(fuse_session_fd(session_), header.unique, ENOSYS);
      reading = true;
      continue;
    }
    counts_.add_idle_workers(-1);
    const ScopeExit answered([&] { counts_.add_idle_workers(1); });
    // The kernel's own requests, such as RELEASE, have no caller.
    if (header.pid != 0 && has_other_callers(header.pid) &&
        usual_times_[kind].load(std::memory_order_relaxed) >= kernel_limits::kWorthAnotherWorker) {
      turn_.pass_on();
      answer(buffer, usual_times_[kind]);
      reading = false;
    } else {
      const std::uint64_t ticket = turn_.keep_while_answering();
      answer(buffer, usual_times_[kind]);
      reading = turn_.still_held(ticket);
    }
  }
}

}  // namespace storhfs
