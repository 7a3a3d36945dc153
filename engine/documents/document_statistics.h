#pragma once

#include "engine/store/engines.h"

namespace storhfs {

Statistics measure_documents(const Caller& caller, const Directory& root, const Site& site);

}  // namespace storhfs
