#pragma once

#include "engine/engines.h"

namespace storhfs {

Statistics measure_documents(const Caller& caller, const Directory& root, const Site& site);

}  // namespace storhfs
