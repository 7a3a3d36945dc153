#pragma once

#include <cstddef>
#include "engine/base/function_ref.h"

namespace storhfs {

/// Runs `work` for each number below `count`, on up to `threads` threads, of which the caller's is one.
/// `thread` is below `threads`, for state that each keeps. The first exception ends it, and is thrown.
void in_parallel(std::size_t threads, std::size_t count,
                 FunctionRef<void(std::size_t number, std::size_t thread)> work);

}  // namespace storhfs
