#pragma once

#include <cstdint>

#include "engine/os/directory.h"

namespace storhfs {

/// Fills an empty directory with made-up collections. The same count gives the same records.
void make_demo_store(const Directory& root, std::uint64_t pages);

}  // namespace storhfs
