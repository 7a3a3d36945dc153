#pragma once

#include <span>
#include <string>

#include "fusefs/cli/mounted_store.h"
#include "fusefs/kernel/session.h"

namespace storhfs {

struct MountOptions {
  std::string root;
  std::string mount_point;
  bool foreground = false;
  bool nonempty = false;
  bool asks_for_permission_checks = false;
  LogLevel log_level = LogLevel::kInfo;
  std::string log_file;
  WatchOptions watch;
  FilesystemOptions filesystem;
  SessionOptions session;

  [[nodiscard]] bool is_read_only() const { return filesystem.access == MountAccess::kReadOnly; }
  /// allow_other or allow_root, if either is given.
  [[nodiscard]] std::optional<std::string> flag_for_others() const;
  /// Whether a privileged helper has mounted already, and passes the connection in place of a path.
  [[nodiscard]] bool is_handed_over() const { return mount_point.starts_with("/dev/fd/"); }
};

/// One row of the table of `-o` options, from which parsing, help, completions and the manual come.
struct MountOption {
  std::string_view name;
  std::string_view value;  ///< Empty for a flag.
  std::string_view help;   ///< Empty for the usual mount flags, which --help names together.
  /// Returns false if the value is no good.
  bool (*apply)(MountOptions& options, const MountOption& option, std::string_view value);
  std::string_view choices;  ///< As for a flag.
};

std::span<const MountOption> mount_option_table();

/// Applies "a,b=c". A backslash makes the next character plain. Throws UsageError.
void apply_mount_options(MountOptions& options, std::string_view list);

}  // namespace storhfs
