#include "engine/util/log.h"

#include <spdlog/logger.h>

#include "engine/util/hash.h"
#include "engine/util/limits.h"
#include "engine/util/text.h"

namespace storhfs {

static_assert(static_cast<int>(LogLevel::kOff) == spdlog::level::off);

void Log::write(LogLevel level, std::string_view message) {
  const auto native = static_cast<spdlog::level::level_enum>(level);
  if (logger_->should_log(native)) logger_->log(native, spdlog::string_view_t(printable(message)));
}

void Log::once(LogLevel level, std::string_view topic, std::string_view message) {
  {
    const Lock lock(mutex_);
    if (topics_.size() >= util_limits::kMostTopics) topics_.clear();
    if (!topics_.insert(strong_hash(topic)).second) return;
  }
  write(level, message);
}

}  // namespace storhfs
