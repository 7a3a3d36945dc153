#include "fusefs/kernel/serving.h"

#include "engine/os/process.h"
#include "fusefs/kernel/request_kinds.h"

namespace storhfs {
namespace {

/// A request from when it was read until it is answered, however often it is put aside meanwhile.
struct Arrival {
  std::size_t kind;
  Instant time = std::chrono::steady_clock::now();
};

/// People know two of the kinds by the names of their system calls.
std::string_view name_in_log(std::size_t kind) {
  if (kind == request_kind(FUSE_FLUSH)) return "close";
  return request_kinds()[kind == request_kind(FUSE_RENAME2) ? request_kind(FUSE_RENAME) : kind];
}

enum class Progress : std::uint8_t { kAnswered, kPutAside };

void serve_as(const Request& request, const Arrival& arrival, FunctionRef<Progress()> attempt) {
  RequestCounts& counts = request.counts();
  int code = 0;
  try {
    if (attempt() == Progress::kPutAside) return;
  } catch (const std::exception& error) {
    code = request.errno_for(name_in_log(arrival.kind), error);
  }
  counts.add_answer(arrival.kind, std::chrono::steady_clock::now() - arrival.time);
  if (code == 0) return;
  counts.add_failure(code);
  // Only now: a draft may keep the exception, and the next request may free it.
  fuse_reply_err(request.raw(), code);
}

struct WaitingRequest {
  fuse_req_t raw;
  Arrival arrival;
  KernelLock kernel_lock;
  EndedBy ended_by;
  std::function<void(const Request&, Filesystem&)> answer;
};

void attempt_answer(const Request& request, const WaitingRequest& waiting);

WaitingRoom::Waiter waiter_for(const WaitingRequest& waiting, LockWait lock_wait = nullptr) {
  return {[raw = waiting.raw, ended_by = waiting.ended_by] { return Request(raw, ended_by).interrupted(); },
          [waiting](LockPtr lock) {
            attempt_answer(Request(waiting.raw, waiting.ended_by, Request::Stage::kResumed, std::move(lock)),
                           waiting);
          },
          waiting.kernel_lock == KernelLock::kDirectory, std::move(lock_wait)};
}

void attempt_answer(const Request& request, const WaitingRequest& waiting) {
  Filesystem& filesystem = request.filesystem();
  serve_as(request, waiting.arrival, [&] {
    try {
      waiting.answer(request, filesystem);
      return Progress::kAnswered;
    } catch (const LockBusy& busy) {
      // A killed process closes its files on its way out, and the kernel interrupts none of those closes.
      if (is_being_killed(request.thread())) {
        waiting.answer(Request(waiting.raw, waiting.ended_by, Request::Stage::kKilled), filesystem);
        return Progress::kAnswered;
      }
      filesystem.waiting_room().park(busy,
                                     waiter_for(waiting, request.begin_lock_wait(busy.root(), busy.path())));
    } catch (const NotYet& not_yet) {
      filesystem.waiting_room().park(not_yet, waiter_for(waiting));
    }
    return Progress::kPutAside;
  });
}

}  // namespace

void serve(fuse_req_t raw, fuse_opcode opcode, Answer answer) {
  const Request request(raw, EndedBy::kFatalSignal);
  serve_as(request, {request_kind(opcode)}, [&] {
    answer(request, request.filesystem());
    return Progress::kAnswered;
  });
}

void serve_or_wait(fuse_req_t raw, fuse_opcode opcode, KernelLock kernel_lock,
                   std::function<void(const Request&, Filesystem&)> answer, EndedBy ended_by) {
  attempt_answer(Request(raw, ended_by),
                 {raw, {request_kind(opcode)}, kernel_lock, ended_by, std::move(answer)});
}

}  // namespace storhfs
