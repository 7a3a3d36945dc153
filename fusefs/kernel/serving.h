#pragma once

#include "fusefs/kernel/request.h"

#include <linux/fuse.h>
#include <functional>

namespace storhfs {

// How a callback answers its request.

using Answer = FunctionRef<void(const Request&, Filesystem&)>;

/// Runs `answer`, which replies. If it throws, the errno is the reply.
void serve(fuse_req_t raw, fuse_opcode opcode, Answer answer);

/// What the kernel keeps locked while a request waits.
enum class KernelLock : std::uint8_t { kNoDirectory, kDirectory };

/// The same for a request that may have to wait, in the waiting room. So `answer` must own its arguments.
void serve_or_wait(fuse_req_t raw, fuse_opcode opcode, KernelLock kernel_lock,
                   std::function<void(const Request&, Filesystem&)> answer,
                   EndedBy ended_by = EndedBy::kFatalSignal);

}  // namespace storhfs
