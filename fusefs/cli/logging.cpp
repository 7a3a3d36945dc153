#include "fusefs/cli/logging.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/sinks/syslog_sink.h>

#include <fcntl.h>

#include <cerrno>

#include "engine/util/error.h"
#include "engine/util/unique_fd.h"

namespace storhfs {
namespace {

spdlog::sink_ptr file_sink(const std::string& file) {
  // The log names records and values, so a new one is private. spdlog would also create missing directories.
  if (const UniqueFd created(::open(file.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600));
      !created) {
    const Error error = Error::from_os(errno, "open the log_file", file);
    throw Error(error.code(), std::string(error.what()) + "; choose a path that you may write to");
  }
  return std::make_shared<spdlog::sinks::basic_file_sink_mt>(file);
}

}  // namespace

std::shared_ptr<spdlog::logger> make_logger(LogLevel level, const std::string& file, bool foreground) {
  spdlog::sink_ptr sink;
  if (!file.empty()) {
    sink = file_sink(file);
  } else if (foreground) {
    sink = std::make_shared<spdlog::sinks::stderr_color_sink_mt>();
  } else {
    sink = std::make_shared<spdlog::sinks::syslog_sink_mt>("storhfs", LOG_PID, LOG_DAEMON, false);
  }
  auto logger = std::make_shared<spdlog::logger>("storhfs", std::move(sink));
  logger->set_level(static_cast<spdlog::level::level_enum>(level));
  logger->flush_on(spdlog::level::trace);
  return logger;
}

}  // namespace storhfs
