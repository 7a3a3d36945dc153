#pragma once

#include "engine/os/file.h"

namespace storhfs {

/// $TMPDIR, or /tmp.
std::string temporary_directory();
/// An unlinked file there. `purpose` names it in errors.
File make_temporary_file(Os& os, std::string purpose);

}  // namespace storhfs
