#include "engine/durable/journaled_lock.h"

#include "engine/durable/limits.h"
#include "engine/format/layout.h"
#include "engine/util/path.h"

namespace storhfs {

JournaledLock::~JournaledLock() {
  try {
    if (!has_journal_ || !tree_.root().stat_of(site_.lock_path())) return;
    // If the lock is busy the journal stays, and the next start looks for leftovers in vain.
    const Caller self;
    with_journal(CallerWithPatience(self, durable_limits::kPatienceAtExit),
                 [&](const Ownership&, const Journal& journal) {
                   if (!journal.unfinished()) discard_journal();
                 });
  } catch (const std::exception&) {
    return;
  }
}

void JournaledLock::without_journal(const Caller& caller, FunctionRef<void(const Ownership&)> work) {
  const LockPtr lock = lock_collection(caller, tree_, site_);
  const Ownership owner = collection_ownership(tree_.root(), site_.collection);
  const Lock memory(mutex_);
  // Without this directory the application sweeps too.
  if (const std::string writers = join_path(site_.collection, layout::kWriters);
      site_.layout().has_writer_markers && !tree_.root().stat_of_checked_path(writers))
    tree_.directory(writers, owner);
  work(owner);
}

void JournaledLock::with_journal(const Caller& caller,
                                 FunctionRef<void(const Ownership&, const Journal&)> work) {
  without_journal(caller, [&](const Ownership& owner) {
    const Journal journal(StateDirectory(tree_), site_.collection, owner);
    has_journal_ = true;
    work(owner, journal);
  });
}

void JournaledLock::discard_journal() {
  Journal::discard(tree_.root(), site_.collection);
  has_journal_ = false;
}

}  // namespace storhfs
