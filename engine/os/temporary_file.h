#pragma once

#include "engine/os/file.h"

namespace storhfs {

/// An unlinked file in /tmp. `purpose` names it in errors.
File make_temporary_file(Os& os, std::string purpose);

}  // namespace storhfs
