#pragma once

#include <map>

#include "engine/backup/record_order.h"
#include "engine/format/engine_layout.h"
#include "engine/os/directory.h"

namespace storhfs {

/// What a snapshot held when it was backed up. The next backup compares its own with it, and need not read
/// what has stayed the same.
struct Inventory {
  struct Record {
    RecordId id;
    bool has_acl = false;
    bool is_corrupt = false;
    /// Of the file's stat, ctime and all. While it stays, so does the rest. 0 if that cannot be relied on.
    std::uint64_t stamp = 0;
    /// Of all that a copy has of the record: its bytes, mtime and rights.
    std::uint64_t fingerprint = 0;
  };
  struct Listed {
    /// Empty for a plain directory.
    std::optional<Site> site;
    /// For a log or a queue, of its files.
    std::uint64_t stamp = 0;
    /// In id order.
    std::vector<Record> records;
    RecordOrder order;
    /// Like a record's fingerprint.
    std::uint64_t description = 0;

    [[nodiscard]] bool has_description() const { return site && site->state.empty(); }
  };
  /// What a copy of one snapshot needs, to become a copy of another. Paths are as in the mount.
  struct Changes {
    std::vector<std::string> written;
    /// Without what is inside a directory that is gone.
    std::vector<std::string> removed;
  };

  /// As in the manifest.
  std::string run;
  std::map<std::string, Listed> directories;

  /// Empty if the snapshot has none, or a damaged one.
  static std::optional<Inventory> kept_in(const Directory& snapshot);
  /// It need not outlast a crash: without it, the next backup compares everything.
  void keep_in(const Directory& snapshot) const;

  /// Empty if a directory has become another kind of thing.
  [[nodiscard]] std::optional<Changes> changes_since(const Inventory& earlier) const;
};

}  // namespace storhfs
