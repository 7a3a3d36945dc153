#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/util/log.h"
#include "engine/util/unique_fd.h"

namespace storhfs {

/// For the daemon, and for the commands that work on a store.
void prepare_for_store_work();

/// Goes into the background, while the command that the user typed waits for the outcome. With
/// fuse_daemonize() it would exit 0 whatever happened next.
class Background {
 public:
  /// Forks, so call it before any thread starts. The daemon gets nothing back at once. The caller's process
  /// gets its exit status: 0 once the daemon is ready, or the daemon's own if that ends first.
  std::optional<int> enter();

  /// Lets go of the terminal and of the waiting command. Does nothing in the foreground.
  void report_ready();

 private:
  UniqueFd waiter_;
};

/// Opens /dev/null in place of any standard stream that is closed, so that no file of the store can end up
/// receiving messages.
void ensure_standard_streams();

/// Tells systemd, if it started us as a service of Type=notify, how we are: "READY=1".
void notify_service_manager(std::string_view state);

/// Writes to `file` if there is one, else to standard error in the foreground and to syslog otherwise.
std::shared_ptr<spdlog::logger> make_logger(LogLevel level, const std::string& file, bool foreground);

}  // namespace storhfs
