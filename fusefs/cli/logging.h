#pragma once

#include <memory>
#include <string>

#include "engine/util/log.h"

namespace storhfs {

/// Writes to `file` if there is one, else to standard error in the foreground and to syslog otherwise.
std::shared_ptr<spdlog::logger> make_logger(LogLevel level, const std::string& file, bool foreground);

}  // namespace storhfs
