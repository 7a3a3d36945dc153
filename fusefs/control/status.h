#pragma once

#include "fusefs/tree/context.h"

namespace storhfs {

/// The text of `.storhfs/status`: what the store holds, as far as the caller may see it.
std::string status_json(Context& context, const Caller& caller);

}  // namespace storhfs
