#pragma once

#include "engine/collection/reports.h"
#include "engine/format/engine_layout.h"
#include "engine/os/caller.h"
#include "engine/os/directory.h"

namespace storhfs {

Statistics measure_documents(const Caller& caller, const Directory& root, const Site& site);

}  // namespace storhfs
