#include "fusefs/kernel/library_log.h"

#include <fuse_lowlevel.h>

#include <fmt/ranges.h>
#include <array>
#include <atomic>
#include <cstdio>

#include "engine/util/text.h"

namespace storhfs {
namespace {

/// libfuse's log hook carries no pointer of ours, so this one has to be static.
std::atomic<LibraryLog*>& receiver() {
  static std::atomic<LibraryLog*> current = nullptr;
  return current;
}

[[gnu::format(printf, 2, 0)]] void on_library_message(fuse_log_level level, const char* format,
                                                      va_list arguments) {
  std::array<char, 1024> buffer{};
  if (std::vsnprintf(buffer.data(), buffer.size(), format, arguments) < 0) return;
  if (LibraryLog* log = receiver()) log->receive(level <= FUSE_LOG_WARNING, buffer.data());
}

}  // namespace

LibraryLog::LibraryLog(Log& log) : log_(log) {
  receiver() = this;
  fuse_set_log_func(on_library_message);
}

LibraryLog::~LibraryLog() { receiver() = nullptr; }

void LibraryLog::pass_errors_on() {
  const Lock lock(mutex_);
  holding_ = false;
}

std::string LibraryLog::held_error() {
  const Lock lock(mutex_);
  std::vector<std::string_view> lines = split(held_errors_, '\n');
  std::erase(lines, "");
  return fmt::format("{}", fmt::join(lines, "; "));
}

void LibraryLog::receive(bool is_error, std::string_view text) {
  if (const Lock lock(mutex_); is_error && holding_) {
    held_errors_ += text;
    return;
  }
  if (text.ends_with('\n')) text.remove_suffix(1);
  log_.write(is_error ? LogLevel::kWarning : LogLevel::kDebug, text);
}

}  // namespace storhfs
