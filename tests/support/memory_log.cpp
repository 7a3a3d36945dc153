#include "tests/support/memory_log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>

namespace storhfs::test {

MemoryLog::MemoryLog()
    : log_(std::make_shared<spdlog::logger>("test",
                                            std::make_shared<spdlog::sinks::ostream_sink_mt>(text_))) {}

}  // namespace storhfs::test
