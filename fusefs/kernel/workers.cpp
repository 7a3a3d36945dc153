#include "fusefs/kernel/workers.h"

#include <fuse_lowlevel.h>
#include <linux/fuse.h>
#include <sys/eventfd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <memory>

#include "engine/base/error.h"
#include "engine/base/wake_signal.h"
#include "fusefs/kernel/request_kinds.h"

namespace storhfs {

Workers::Workers(fuse_session* session, RequestCounts& counts, std::size_t most_threads)
    : session_(session), counts_(counts), most_threads_(most_threads), ended_(::eventfd(0, EFD_CLOEXEC)) {
  if (!ended_) throw Error::from_os(errno, "create", "an eventfd");
  accept_wake_signal();  // The threads inherit it.
  add_thread();
}

Workers::~Workers() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  // Again and again, because a signal that comes just before the read does not end it.
  while (running_ > 0) {
    for (std::thread& thread : threads_) ::pthread_kill(thread.native_handle(), kWakeSignal);
    thread_ended_.wait_for(lock, std::chrono::milliseconds(10));
  }
  for (std::thread& thread : threads_) thread.join();
}

void Workers::add_thread() {
  const std::scoped_lock lock(mutex_);
  if (stopping_ || threads_.size() >= most_threads_) return;
  try {
    threads_.emplace_back([this] { run(); });
  } catch (const std::system_error&) {
    if (threads_.empty()) throw;
    return;  // Those that we have will do.
  }
  ++running_;
  ++idle_;
}

void Workers::run() {
  fuse_buf buffer{};
  while (!stopping_) {
    const int size = fuse_session_receive_buf(session_, &buffer);
    if (size == -EINTR) continue;
    if (size <= 0) {
      if (size < 0) failure_ = -size;
      ::eventfd_write(ended_.get(), 1);
      break;
    }
    const std::uint32_t opcode = static_cast<const fuse_in_header*>(buffer.mem)->opcode;
    counts_.add(request_kind(opcode));
    if (--idle_ == 0 && opcode != FUSE_FORGET && opcode != FUSE_BATCH_FORGET) add_thread();
    fuse_session_process_buf(session_, &buffer);
    ++idle_;
  }
  const std::unique_ptr<void, decltype(&std::free)> allocated_by_libfuse(buffer.mem, std::free);
  const std::scoped_lock lock(mutex_);
  --running_;
  thread_ended_.notify_one();
}

}  // namespace storhfs
