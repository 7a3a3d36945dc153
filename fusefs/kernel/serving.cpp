#include "fusefs/kernel/serving.h"

#include "engine/os/process.h"

namespace storhfs {
namespace {

void serve_as(const Request& request, std::string_view operation, Answer answer) {
  int code = 0;
  try {
    answer(request, request.filesystem());
    return;
  } catch (const std::exception& error) {
    code = request.errno_for(operation, error);
  }
  fuse_reply_err(request.raw(),
                 code);  // Only now: a draft may keep the exception, and the next request may free it.
}

struct WaitingRequest {
  fuse_req_t raw;
  std::string_view operation;
  KernelLock kernel_lock;
  std::function<void(const Request&, Filesystem&)> answer;
};

void attempt_answer(const Request& request, const WaitingRequest& waiting);

WaitingRoom::Waiter waiter_for(const WaitingRequest& waiting) {
  return {[raw = waiting.raw] { return Request(raw).interrupted(); },
          [waiting](LockPtr lock) {
            attempt_answer(Request(waiting.raw, Request::Stage::kResumed, std::move(lock)), waiting);
          },
          waiting.kernel_lock == KernelLock::kDirectory};
}

void attempt_answer(const Request& request, const WaitingRequest& waiting) {
  serve_as(request, waiting.operation, [&](const Request& /*same*/, Filesystem& filesystem) {
    try {
      waiting.answer(request, filesystem);
    } catch (const LockBusy& busy) {
      // A killed process closes its files on its way out, and the kernel interrupts none of those closes.
      if (is_being_killed(request.thread())) {
        waiting.answer(Request(waiting.raw, Request::Stage::kKilled), filesystem);
      } else {
        filesystem.waiting_room().park(busy, waiter_for(waiting));
      }
    } catch (const NotYet& not_yet) {
      filesystem.waiting_room().park(not_yet, waiter_for(waiting));
    }
  });
}

}  // namespace

void serve(fuse_req_t raw, std::string_view operation, Answer answer) {
  serve_as(Request(raw), operation, answer);
}

void serve_or_wait(fuse_req_t raw, std::string_view operation, KernelLock kernel_lock,
                   std::function<void(const Request&, Filesystem&)> answer) {
  attempt_answer(Request(raw), {raw, operation, kernel_lock, std::move(answer)});
}

}  // namespace storhfs
