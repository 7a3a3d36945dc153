#pragma once

#include "engine/format/catalog.h"

namespace storhfs {

// A snapshot keeps a list of what it left out, so that no backup of it can pass for a whole one.

void keep_omissions(const Directory& snapshot, const std::vector<Omission>& omissions);
std::vector<Omission> kept_omissions(const Directory& snapshot);

}  // namespace storhfs
