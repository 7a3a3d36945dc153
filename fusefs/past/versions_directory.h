#pragma once

#include <tuple>

#include "fusefs/past/past_directory.h"
#include "fusefs/past/record_versions.h"

namespace storhfs {

/// Spares `ls -l` and `cat *` a search of the history for each version. Thread-safe.
class LastVersions : Pinned {
 public:
  /// Shows `use` the versions that the caller's last request found, if that was of this record a moment ago.
  /// If not, or if `use` returns false, it shows new ones.
  void with(const Caller& caller, DirectoryNode& directory, const RecordId& id,
            FunctionRef<bool(RecordVersions&)> use);
  void forget();

 private:
  using Question = std::tuple<pid_t, uid_t, std::string, RecordId>;

  Mutex mutex_;
  Question question_ GUARDED_BY(mutex_);
  Instant expires_ GUARDED_BY(mutex_);
  std::unique_ptr<RecordVersions> versions_ GUARDED_BY(mutex_);
};

/// `.versions/`. It lists the records that have entries in the history.
class VersionsDirectory final : public PastDirectory {
 public:
  VersionsDirectory(std::shared_ptr<DirectoryNode> directory, Identity parent, Identity identity,
                    LastVersions& last)
      : PastDirectory(std::move(directory), parent, identity), last_(last) {}

  std::optional<Entry> lookup(const Caller& caller, std::string_view name) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller, Lister lister) override;

 private:
  class OfRecord;

  LastVersions& last_;
  Children children_;
};

}  // namespace storhfs
