#pragma once

#include <functional>
#include <memory>

#include "engine/os/ownership.h"
#include "fusefs/cli/backup/rsync.h"

namespace storhfs {

/// Where a backup goes, for all but the copying itself. Paths are from its top.
class BackupDestination : Pinned {
 public:
  using Paths = std::vector<std::string>;
  using Visitor = FunctionRef<void(const std::string& path, bool is_directory)>;

  BackupDestination() = default;
  virtual ~BackupDestination() = default;

  /// Empty if there is none, or no such place yet.
  [[nodiscard]] virtual std::optional<std::string> read_manifest() = 0;
  /// In one step, and durably. It makes the top directory if need be.
  virtual void write_manifest(std::string_view text, const Ownership& rights) = 0;
  /// Whether files there can have this group, which is one of ours. It may write the manifest to find out.
  [[nodiscard]] virtual bool keeps_group(gid_t group, std::string_view manifest) = 0;
  /// All that it has, but for what is in a directory that we may not read.
  virtual void list(Visitor visit) = 0;
  /// One that is missing is no error.
  virtual void remove_files(const Paths& paths) = 0;
  /// Makes these files and directories their owners' alone. One that is missing is no error.
  virtual void close(const Paths& paths) = 0;
  /// Makes what was copied outlast a power cut, as far as we can.
  virtual void sync() = 0;

  // A file that comes or goes moves its directory's mtime. So these tell whether someone else was at work.
  virtual void copy_times(const std::string& source, const Paths& directories) = 0;
  [[nodiscard]] virtual bool has_times_of(const std::string& source, const Paths& directories) = 0;
};

/// It needs no rsync, which takes longer to start than a small backup takes. `path` is absolute.
std::unique_ptr<BackupDestination> local_destination(Os& os, Rsync& rsync, std::string path,
                                                     bool makes_parents);
std::unique_ptr<BackupDestination> remote_destination(Os& os, const Rsync& rsync, const RsyncOptions& options,
                                                      std::string place);
/// The remote directory itself, for rsync.
std::string with_final_slash(std::string place);

}  // namespace storhfs
