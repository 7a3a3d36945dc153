#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <unordered_set>

#include "engine/util/mutex.h"

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming): spdlog's name
}

namespace storhfs {

enum class LogLevel : std::uint8_t { kTrace, kDebug, kInfo, kWarning, kError, kCritical, kOff };

/// The only way to the log, so that no file name or value can forge a line or steer a terminal.
class Log {
 public:
  explicit Log(std::shared_ptr<spdlog::logger> logger) : logger_(std::move(logger)) {}

  void write(LogLevel level, std::string_view message);
  /// Says nothing if `topic` has come up before.
  void once(LogLevel level, std::string_view topic, std::string_view message);

  void info(std::string_view message) { write(LogLevel::kInfo, message); }
  void warn(std::string_view message) { write(LogLevel::kWarning, message); }

 private:
  std::shared_ptr<spdlog::logger> logger_;
  Mutex mutex_;
  std::unordered_set<std::uint64_t> topics_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
