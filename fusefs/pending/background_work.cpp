#include "fusefs/pending/background_work.h"

namespace storhfs {

void BackgroundWork::run(const std::function<void(const Caller&)>& work, LockPtr lock) const {
  if (waiting_room.is_closed()) return;
  const Caller self;
  const CallerWithPatience impatient(self, Duration::zero());
  try {
    work(CallerWithLock(impatient, std::move(lock)));
  } catch (const LockBusy& busy) {
    waiting_room.park(
        busy, {.interrupted = [] { return false; },
               .resume = [*this, work](LockPtr taken) { run(work, std::move(taken)); },
               .lock_wait = lock_wait_log.begin(Caller(self.uid(), self.gid(), ::getpid()), busy.path())});
  } catch (const std::exception& error) {
    log.write(LogLevel::kError, error.what());
  }
}

}  // namespace storhfs
