#pragma once

#include "tests/support/timeline.h"

namespace storhfs::test::concurrent {

/// The reference: what `timeline` shows that the mount may not do, each as "KIND: …". Operations that
/// overlap may take effect in either order, so a rule objects only to what no order explains.
///
///   lost        an acknowledged write is nowhere, and nothing could have replaced it
///   mixed       the store had something other than one whole write and whole appends
///   unsaved     the store had bytes whose save failed
///   misplaced   the store had a write in a collection that no move explains
///   stale       the store had a write after a later write or removal
///   orphan      a draft was saved though its name had been removed or replaced through its mount
///   left behind a draft did not follow a move through its mount
///   not kept    a refused draft is not in rejected/
///   unrefused   a broken save succeeded
///   no cause    a save failed or was rejected with nothing in its way, or an errno makes no sense
Names violations(const Timeline& timeline);

/// The same for storhfs's own history.
///
///   unrecorded  a save through a mount has no entry, though the store had it or nothing could have dropped
///   it phantom     an entry has the bytes of a save that failed
Names recording_violations(const Timeline& timeline);

}  // namespace storhfs::test::concurrent
