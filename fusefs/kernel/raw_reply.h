#pragma once

#include <cstdint>

namespace storhfs {

/// Fails the request with this number, without libfuse.
void fail_request(int device, std::uint64_t request, int code);

}  // namespace storhfs
