#pragma once

#include <string>

#include "fusefs/tree/context.h"

namespace storhfs {

/// The text of `.storhfs/stats`.
std::string stats_json(Context& context);

}  // namespace storhfs
