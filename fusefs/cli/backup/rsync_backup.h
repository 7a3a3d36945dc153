#pragma once

#include "fusefs/cli/backup/destination_contents.h"

namespace storhfs {

/// Makes a destination a copy of a snapshot. It marks it as unfinished, copies, deletes last, and marks it as
/// finished. So whenever it stops, the destination has each record that it had, or a later version.
class RsyncBackup : Pinned {
 public:
  enum class Pass : std::uint8_t {
    kChanges,     ///< Only what differs from the snapshot that the destination is a copy of.
    kByTimes,     ///< rsync compares every file,
    kByChecksum,  ///< and reads it too.
  };
  enum class Stranger : std::uint8_t { kRefuse, kReplace };

  /// `place` is the destination as rsync takes it. Throws if that is not a backup of this store.
  RsyncBackup(const Rsync& rsync, const RsyncOptions& options, BackupDestination& destination,
              std::string place, const std::string& store_id, Stranger stranger);

  /// Whether the destination is as the last backup left it, as a copy of the snapshot at `path`.
  [[nodiscard]] bool is_as_left(const std::string& path) const;
  /// The last run, if any changes since then can be copied without knowing the other records. Else empty.
  [[nodiscard]] std::string plain_run() const {
    return last_ && last_->corrupt.empty() && last_->leftovers.empty() ? last_->run : "";
  }
  /// The time of the snapshot that the destination is a whole copy of. Else empty.
  [[nodiscard]] std::string copied_at() const { return last_ && last_->is_finished ? last_->taken : ""; }
  /// Whether it will do to copy the snapshot's changes.
  [[nodiscard]] bool can_follow(const SnapshotContents& snapshot) const;
  void run(const SnapshotContents& snapshot, Pass pass);

 private:
  [[noreturn]] void refuse(const std::string& reason) const;
  void require_same_records(const SnapshotContents& snapshot, const DestinationContents& found) const;
  void copy(const SnapshotContents& snapshot, Pass pass, bool with_acls) const;
  /// Returns those that stay.
  [[nodiscard]] BackupDestination::Paths remove(const SnapshotContents& snapshot,
                                                BackupDestination::Paths extras) const;
  [[nodiscard]] Rsync::Words passed_over(const SnapshotContents& snapshot) const;
  void take_stock(const SnapshotContents& snapshot, Manifest& manifest) const;
  void close_what_would_show(const SnapshotContents& snapshot, const BackupDestination::Paths& extras) const;
  void write_manifest(const Manifest& manifest, Ownership rights) const;

  const Rsync& rsync_;
  const RsyncOptions& options_;
  BackupDestination& destination_;
  std::string place_;
  Stranger stranger_;
  std::optional<Manifest> last_;
  /// The copies of corrupt records, and other backups inside this one.
  std::vector<std::string> spared_;
  bool keeps_groups_ = true;
};

}  // namespace storhfs
