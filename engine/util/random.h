#pragma once

#include <cstdint>

namespace storhfs {

/// From the kernel's generator.
std::uint64_t random_bits();

}  // namespace storhfs
