#include "engine/durable/journaled_lock.h"

namespace storhfs {

JournaledLock::~JournaledLock() {
  try {
    if (!has_journal_ || !tree_.root().stat_of(lock_path_)) return;
    // If the lock is busy the journal stays, and the next start looks for leftovers in vain.
    const Caller self;
    with_journal(ImpatientCaller(self, std::chrono::milliseconds(200)),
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
    const Journal journal(StateDirectory(tree_), collection_, owner);
    has_journal_ = true;
    work(owner, journal);
  });
}

void JournaledLock::discard_journal() {
  Journal::discard(tree_.root(), collection_);
  has_journal_ = false;
}

}  // namespace storhfs
