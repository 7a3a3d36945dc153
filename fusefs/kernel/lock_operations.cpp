#include "fusefs/kernel/lock_operations.h"

#include "fusefs/kernel/serving.h"

#include <fcntl.h>
#include <sys/file.h>

namespace storhfs {
namespace {

AdvisoryLock lock_through(const fuse_file_info& info, AdvisoryLock::Family family, bool exclusive,
                          bool shared) {
  AdvisoryLock lock{.family = family, .owner = LockOwner{info.lock_owner}, .handle = HandleId{info.fh}};
  if (shared) lock.type = AdvisoryLock::Type::kShared;
  if (exclusive) lock.type = AdvisoryLock::Type::kExclusive;
  return lock;
}

AdvisoryLock fcntl_lock(const fuse_file_info& info, const struct flock& range) {
  AdvisoryLock lock =
      lock_through(info, AdvisoryLock::Family::kFcntl, range.l_type == F_WRLCK, range.l_type == F_RDLCK);
  lock.process = range.l_pid;
  lock.start = static_cast<std::uint64_t>(range.l_start);
  if (range.l_len != 0) lock.end = lock.start + static_cast<std::uint64_t>(range.l_len);
  return lock;
}

void serve_lock(fuse_req_t raw, fuse_ino_t node, const AdvisoryLock& wanted, bool waits) {
  serve_or_wait(
      raw, waits ? FUSE_SETLKW : FUSE_SETLK, KernelLock::kNoDirectory,
      [=](const Request& request, Filesystem& fs) {
        fs.lock(request, NodeId{node}, wanted,
                waits ? Filesystem::OnConflict::kWait : Filesystem::OnConflict::kFail);
        request.reply_done();
      },
      // An unlock waits only to save what was written.
      wanted.type == AdvisoryLock::Type::kNone ? EndedBy::kFatalSignal : EndedBy::kAnySignal);
}

void on_flock(fuse_req_t raw, fuse_ino_t node, fuse_file_info* info, int how) {
  serve_lock(raw, node,
             lock_through(*info, AdvisoryLock::Family::kFlock, (how & LOCK_EX) != 0, (how & LOCK_SH) != 0),
             (how & LOCK_NB) == 0);
}

void on_setlk(fuse_req_t raw, fuse_ino_t node, fuse_file_info* info, struct flock* range, int waits) {
  serve_lock(raw, node, fcntl_lock(*info, *range), waits != 0);
}

void on_getlk(fuse_req_t raw, fuse_ino_t node, fuse_file_info* info, struct flock* range) {
  serve(raw, FUSE_GETLK, [&](const Request& /*request*/, Filesystem& fs) {
    struct flock answer{.l_type = F_UNLCK};
    if (const auto held = fs.conflicting_lock(NodeId{node}, fcntl_lock(*info, *range))) {
      answer.l_type = held->type == AdvisoryLock::Type::kExclusive ? F_WRLCK : F_RDLCK;
      answer.l_start = static_cast<off_t>(held->start);
      answer.l_len = held->end == AdvisoryLock::kEnd ? 0 : static_cast<off_t>(held->end - held->start);
      answer.l_pid = held->process;
    }
    fuse_reply_lock(raw, &answer);
  });
}

}  // namespace

void add_lock_operations(fuse_lowlevel_ops& operations) {
  operations.flock = on_flock;
  operations.setlk = on_setlk;
  operations.getlk = on_getlk;
}

}  // namespace storhfs
