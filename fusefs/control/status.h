#pragma once

#include "engine/store/store.h"
#include "fusefs/save/refusals.h"
#include "fusefs/scratch/scratch_space.h"
#include "fusefs/vfs/lock_wait_log.h"

namespace storhfs {

enum class MountAccess : std::uint8_t { kReadWrite, kReadOnly };

struct StatusSources {
  Store& store;
  const ScratchSpace& scratch;
  Refusals& refusals;
  const LockWaitLog& lock_waits;
  MountAccess access;
};

/// The text of `.storhfs/status`: what the store holds, as far as the caller may see it.
std::string status_json(const Caller& caller, const StatusSources& sources);

}  // namespace storhfs
