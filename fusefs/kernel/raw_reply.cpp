#include "fusefs/kernel/raw_reply.h"

#include <linux/fuse.h>
#include <unistd.h>

namespace storhfs {

void fail_request(int device, std::uint64_t request, int code) {
  const fuse_out_header reply{.len = sizeof reply, .error = -code, .unique = request};
  // It fails if the kernel no longer waits.
  [[maybe_unused]] const ssize_t ignored = ::write(device, &reply, sizeof reply);
}

}  // namespace storhfs
