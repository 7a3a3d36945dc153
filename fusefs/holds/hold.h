#pragma once

#include "engine/collection/mutation.h"
#include "engine/os/ownership.h"
#include "engine/os/process.h"
#include "fusefs/holds/save_rule.h"
#include "fusefs/vfs/content_handle.h"

namespace storhfs {

/// Stands for one record of one collection, or for the file of one of its fields.
enum class HoldKey : std::uint64_t {};

/// A version of a record, in the presentation in which it was opened or saved.
struct HeldVersion {
  std::shared_ptr<OpenVersion> text;
  /// Of a job.
  std::string state;

  static HeldVersion of(ContentPtr content, std::string state);
  [[nodiscard]] ContentPtr content() const { return text->content(); }
  [[nodiscard]] bool is_same_as(const HeldVersion& other) const;
};

/// What is left of versions that had to be dropped: enough to tell whether another is the same.
struct DroppedVersion {
  static constexpr std::uint64_t kNoRecord = 1;

  /// Of its file, or of its values if it was only saved. 0 if there were several, or if it is not known.
  std::uint64_t stamp = 0;
  /// If not even that could be kept: a version that is older than this was there all along.
  WallTime unchanged_since = WallTime::min();

  // An empty version stands for no record.
  static DroppedVersion of(const std::optional<FileStat>& version);
  [[nodiscard]] bool is(const std::optional<FileStat>& version) const;
  [[nodiscard]] bool is(const Content& version) const;
};

/// The version that a write replaced, and the one that it stored.
struct VersionStep {
  std::optional<FileStat> before;
  std::optional<FileStat> after;

  static VersionStep of(const Applied& applied);
};

/// What one process holds of one record.
struct ProcessHold {
  enum class Start : std::uint8_t { kOpen, kOwnSave };

  /// Its last accepted save, and each version that it has opened since.
  std::vector<HeldVersion> versions;
  Start start = Start::kOpen;
  /// Of the version that its last save stored, or 0.
  std::uint64_t saved_stamp = 0;
  std::optional<DroppedVersion> dropped;
  FieldRecord fields;
  /// Its last open, until it saves or that open turns out to be for a backup.
  std::optional<HeldVersion> just_opened;
  /// Whether `just_opened` came on top of something that it held.
  bool has_read_again = false;
  /// The version that it last copied to a scratch file, or moved there.
  std::optional<HeldVersion> backup;
  /// A hash of its last save, if that was refused and it has opened nothing since.
  std::optional<std::uint64_t> refused;
  /// It has shown that it reads the record for a backup before each save.
  bool backs_up = false;

  void open(const HeldVersion& version);
  /// That open was for a backup, so it is not held unless it is the only one.
  void set_aside(const HeldVersion& version);
  void save(const HeldVersion& version);

  [[nodiscard]] std::uint64_t bytes() const;
  /// Frees the oldest version, if there are more than a few.
  bool shrink();
  /// Empty if there is nothing to remember.
  [[nodiscard]] std::optional<DroppedVersion> remains() const;
};

/// What the processes of one session (getsid) have done to one record.
struct SessionHold {
  struct Removal {
    HeldVersion version;
    ProcessId remover;
    /// Then no delay has let the process take it back by creating the name again.
    bool was_at_once = false;
    /// Set for a document that was removed at once.
    std::optional<Ownership> owner;
    /// Set for a delayed one, which may yet be cancelled or overtaken.
    std::shared_ptr<const std::atomic<bool>> is_carried_out;

    [[nodiscard]] bool has_happened() const { return !is_carried_out || *is_carried_out; }
  };

  /// The last few versions that they opened, until one of them saves this file or is refused.
  std::vector<HeldVersion> versions;
  std::optional<DroppedVersion> dropped;
  /// The files of its fields that they have opened, which have holds of their own.
  std::vector<HoldKey> field_files;
  /// The files of its fields whose save was refused. For those alone, the opens no longer count.
  std::vector<HoldKey> refused_files;
  FieldValues written;
  /// By a command, or through another of the record's files.
  FieldValues written_since_open;
  /// Of the version that those writes made of the last one opened, or 0. It is stale if someone else wrote
  /// too.
  std::uint64_t written_stamp = 0;
  /// While the record is gone, the version that they removed counts as stored. Tools remove a file to save
  /// it.
  std::optional<Removal> removed;

  void open(const HeldVersion& version);
  void open_field(HoldKey file);
  void refuse_field(HoldKey file);
  void set_aside(const HeldVersion& version);
  void forget_opens();
  /// `values` is null if they are not known.
  void write_elsewhere(const FieldValues* values, const VersionStep& step);

  [[nodiscard]] std::uint64_t bytes() const;
  static bool shrink() { return false; }
  [[nodiscard]] std::optional<DroppedVersion> remains() const;
};

}  // namespace storhfs
