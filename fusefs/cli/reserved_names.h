#pragma once

#include "fusefs/tree/reserved_name.h"

namespace storhfs {

ReservedNames reserved_names();

}  // namespace storhfs
