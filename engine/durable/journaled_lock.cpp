#include "engine/durable/journaled_lock.h"

namespace storhfs {

JournaledLock::~JournaledLock() {
  try {
    if (!has_journal_ || !tree_.root().stat_of(site_.lock_path())) return;
    // If the lock is busy the journal stays, and the next start looks for leftovers in vain.
    const Caller self;
    with_journal(CallerWithPatience(self, std::chrono::milliseconds(200)),
                 [&](const Ownership&, const Journal& journal) {
                   if (!journal.unfinished()) discard_journal();
                 });
  } catch (const std::exception&) {
    return;
  }
}

void JournaledLock::with_journal(const Caller& caller,
                                 FunctionRef<void(const Ownership&, const Journal&)> work) {
  lock_.with(caller, [&](const Ownership& owner) {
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
