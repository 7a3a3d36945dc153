#pragma once

#include "fusefs/views/view.h"

namespace storhfs {

/// `.export.jsonl`. It is made as it is read, so its size shows as 0.
std::shared_ptr<Node> make_export_file(const View& view, const Caller& caller);

}  // namespace storhfs
