#pragma once

#include "engine/bulk/restore/restore_choices.h"
#include "engine/format/engine_layout.h"
#include "fusefs/commands/wire.h"

namespace storhfs {

// What each command asks of the daemon, and the answers that it gets.

enum class Effect : std::uint8_t {
  kReads,
  /// It may end anywhere, since running it again does no harm.
  kChanges,
  /// Its user must learn how far it got. So it outlasts a failure of its output, and after Ctrl-C it still
  /// reports.
  kWrites,
};

/// A PATH of a command.
struct Operand {
  /// As the user wrote it.
  std::string given;
  /// From the top of the mount.
  std::string path;
  bool exists = false;
  auto fields() { return std::tie(given, path, exists); }
};

/// What all requests have.
struct RequestBase {
  static constexpr bool kMayOnlyRead = true;
  std::vector<Operand> operands;
  Effect effect = Effect::kReads;

  [[nodiscard]] const Operand& operand() const {
    if (operands.empty()) throw Error(EINVAL, "the request names no path");
    return operands.front();
  }
  /// A command that could change the store does not, with --dry-run or without --apply.
  [[nodiscard]] bool only_reads() const { return effect == Effect::kReads; }
};

/// Where a path leads, for a command that opens the store itself.
struct LocateRequest : RequestBase {
  static constexpr std::string_view kName = "locate";
  struct Answer {
    std::string root;
    std::string directory;
    bool is_missing = false;
    bool is_in_snapshot = false;
    /// Set for a record or a view. Sorted.
    std::optional<std::vector<RecordId>> ids;
    /// The paths of the records that the mount shows as removed, although the store still has them.
    std::vector<std::string> removed;
    /// Set for a path in `.field/`.
    std::optional<std::string> field;
    auto fields() { return std::tie(root, directory, is_missing, is_in_snapshot, ids, removed, field); }
  };
  auto fields() { return std::tie(operands, effect); }
};

struct ListRequest : RequestBase {
  static constexpr std::string_view kName = "list";
  /// The paths of the records.
  using Answer = std::vector<std::string>;
  auto fields() { return std::tie(operands, effect); }
};

struct RefusalRequest : RequestBase {
  static constexpr std::string_view kName = "refusal";
  struct Answer {
    std::string reason;
    bool is_done_job = false;
    /// RefusedEdit::bytes().
    std::string edit;
    auto fields() { return std::tie(reason, is_done_job, edit); }
  };
  std::string name;
  auto fields() { return std::tie(operands, effect, name); }
};

struct SaveRequest : RequestBase {
  static constexpr std::string_view kName = "save";
  static constexpr bool kMayOnlyRead = false;
  struct Answer {
    std::optional<std::string> refusal;
    /// Of a mistake in the text; 0 if the refusal has no place.
    std::size_t line = 0;
    std::size_t column = 0;
    std::string warning;
    auto fields() { return std::tie(refusal, line, column, warning); }
  };
  std::string text;
  /// Empty for a new record.
  std::optional<std::string> base;
  /// The refusal that this save makes needless.
  std::optional<std::string> mends;
  bool may_run_again = false;
  auto fields() { return std::tie(operands, effect, text, base, mends, may_run_again); }
};

struct HistoryRequest : RequestBase {
  static constexpr std::string_view kName = "history";
  /// Those of one operation come together, oldest first. The command compares the texts, with its own memory.
  struct Answer {
    /// Empty after an operation's last.
    std::optional<HistoryEntry> entry;
    /// What the record was before its next entry, or is now, unless that is what this entry left.
    std::optional<std::string> later;
    auto fields() { return std::tie(entry, later); }
  };
  std::optional<WallTime> since;
  std::optional<uid_t> user;
  auto fields() { return std::tie(operands, effect, since, user); }
};

struct UndoRequest : RequestBase {
  static constexpr std::string_view kName = "undo";
  /// The first answer, and the last.
  struct Operations {
    std::vector<Operation> undone;
    /// Set in the last.
    std::optional<OperationId> own;
    auto fields() { return std::tie(undone, own); }
  };
  struct Record {
    /// What the undo has done to it; or its newest entry, if it has done nothing.
    HistoryEntry entry;
    bool has_changed = false;
    /// Why it is skipped, or why some of its fields are.
    std::string reason;
    auto fields() { return std::tie(entry, has_changed, reason); }
  };
  using Answer = std::variant<Operations, Record>;
  std::optional<OperationId> operation;
  std::optional<WallTime> since;
  std::optional<uid_t> user;
  bool forces = false;
  auto fields() { return std::tie(operands, effect, operation, since, user, forces); }
};

struct ForgetRequest : RequestBase {
  static constexpr std::string_view kName = "forget";
  static constexpr bool kMayOnlyRead = false;
  struct Answer {
    std::uint64_t erased = 0;
    std::uint64_t refusals = 0;
    /// Those that still hold the records.
    std::vector<std::string> snapshots;
    auto fields() { return std::tie(erased, refusals, snapshots); }
  };
  auto fields() { return std::tie(operands, effect); }
};

struct WatchRequest : RequestBase {
  static constexpr std::string_view kName = "watch";
  struct Answer {
    std::string directory;
    RecordId id;
    /// Empty if it is gone.
    std::optional<std::string> record;
    auto fields() { return std::tie(directory, id, record); }
  };
  auto fields() { return std::tie(operands, effect); }
};

/// What a dry run would do to a path.
struct Foretold {
  std::string verb;
  std::string path;
  auto fields() { return std::tie(verb, path); }
};

struct UpdateRequest : RequestBase {
  static constexpr std::string_view kName = "update";
  struct Problem {
    std::string directory;
    RecordId id;
    std::string reason;
    auto fields() { return std::tie(directory, id, reason); }
  };
  struct Summary {
    std::uint64_t records = 0;
    std::uint64_t changed = 0;
    std::uint64_t needless = 0;
    std::uint64_t left_view = 0;
    std::uint64_t refused = 0;
    /// The first few.
    std::vector<Problem> problems;
    /// False if it has written nothing because of the check.
    bool has_passed = false;
    std::optional<OperationId> operation;
    auto fields() {
      return std::tie(records, changed, needless, left_view, refused, problems, has_passed, operation);
    }
  };
  using Answer = std::variant<Foretold, Summary>;
  std::vector<std::string> set;
  std::vector<std::string> unset;
  auto fields() { return std::tie(operands, effect, set, unset); }
};

struct SchemaRequest : RequestBase {
  static constexpr std::string_view kName = "schema";
  struct Answer {
    std::string schema;
    std::uint64_t records = 0;
    /// Set if it was saved.
    std::optional<std::string> collection;
    auto fields() { return std::tie(schema, records, collection); }
  };
  auto fields() { return std::tie(operands, effect); }
};

struct SnapshotsRequest : RequestBase {
  static constexpr std::string_view kName = "snapshots";
  struct Answer {
    std::string name;
    WallTime time;
    /// Those that the caller may list.
    std::uint64_t records = 0;
    std::uint64_t bytes_held = 0;
    auto fields() { return std::tie(name, time, records, bytes_held); }
  };
  auto fields() { return std::tie(operands, effect); }
};

/// Its task lasts, with the lock, until the command closes it.
struct BackupLockRequest : RequestBase {
  static constexpr std::string_view kName = "backup-lock";
  static constexpr bool kMayOnlyRead = false;
  struct Answer {
    bool is_taken = false;
    // Of the store.
    std::string root;
    std::string id;
    auto fields() { return std::tie(is_taken, root, id); }
  };
  std::string name;
  auto fields() { return std::tie(operands, effect, name); }
};

/// Takes a snapshot, and tells what is in it.
struct BackupRequest : RequestBase {
  static constexpr std::string_view kName = "backup";
  static constexpr bool kMayOnlyRead = false;
  /// In the snapshot.
  enum class Keeps : std::uint8_t { kNothing, kInventory, kManifest };
  struct Listed {
    std::string path;
    bool has_description = false;
    bool is_state = false;
    /// In order, each by pack_id().
    std::string ids;
    auto fields() { return std::tie(path, has_description, is_state, ids); }
  };
  struct Changes {
    /// The run that backed up the base.
    std::string since;
    std::vector<std::string> written;
    std::vector<std::string> removed;
    auto fields() { return std::tie(since, written, removed); }
  };
  /// See SnapshotSurvey.
  struct Answer {
    std::string manifest;
    std::string manifest_rights;
    std::vector<gid_t> groups;
    std::vector<std::string> problems;
    /// The store's files that belong to no collection.
    std::vector<std::string> unrelated;
    std::vector<Listed> directories;
    std::optional<Changes> changes;
    bool has_backdated = false;
    auto fields() {
      return std::tie(manifest, manifest_rights, groups, problems, unrelated, directories, changes,
                      has_backdated);
    }
  };
  std::string snapshot;
  /// The snapshot whose place it takes.
  std::optional<std::string> base;
  Keeps keeps = Keeps::kNothing;
  /// If the changes are since this run, and no record is corrupt, they will do: the answer then has no ids.
  std::string copied_run;
  /// See SnapshotSurvey.
  std::string copied_at;
  auto fields() { return std::tie(operands, effect, snapshot, base, keeps, copied_run, copied_at); }
};

/// For the manifest that a backup of a directory in a snapshot would have.
struct ManifestRequest : RequestBase {
  static constexpr std::string_view kName = "manifest";
  using Answer = std::string;
  std::string snapshot;
  std::string directory;
  auto fields() { return std::tie(operands, effect, snapshot, directory); }
};

/// Its operand is a directory. Its input is what pack_source() sends.
struct RestoreFromRequest : RequestBase {
  static constexpr std::string_view kName = "restore";
  struct Problem {
    std::string path;
    std::string reason;
    auto fields() { return std::tie(path, reason); }
  };
  struct Summary {
    std::uint64_t added = 0;
    std::uint64_t changed = 0;
    std::uint64_t removed = 0;
    std::uint64_t unchanged = 0;
    std::uint64_t descriptions = 0;
    std::vector<std::string> queues_left_alone;
    std::vector<Problem> problems;
    /// The corrupt records that it was told to skip.
    std::vector<Problem> left_out;
    /// False if it has written nothing because of the check.
    bool has_passed = false;
    std::optional<OperationId> operation;
    auto fields() {
      return std::tie(added, changed, removed, unchanged, descriptions, queues_left_alone, problems, left_out,
                      has_passed, operation);
    }
  };
  using Answer = std::variant<Foretold, Summary>;
  RestoreChoices choices;
  auto fields() { return std::tie(operands, effect, choices); }
};

/// Its operand is a collection, which need not exist.
struct AddRequest : RequestBase {
  static constexpr bool kMayOnlyRead = false;
  /// The name of a kind of collection.
  std::optional<std::string> engine;
  /// Of the input, for messages.
  std::string file;
};

/// Its input is rows, as UTF-8.
struct ImportRequest : AddRequest {
  static constexpr std::string_view kName = "import";
  struct Answer {
    std::string directory;
    std::uint64_t stored = 0;
    std::uint64_t replaced = 0;
    /// The rows that gave way to a later write.
    std::uint64_t skipped = 0;
    std::uint64_t last_line = 0;
    std::uint64_t in_doubt = 0;
    std::optional<std::string> error;
    auto fields() { return std::tie(directory, stored, replaced, skipped, last_line, in_doubt, error); }
  };
  auto fields() { return std::tie(operands, effect, engine, file); }
};

struct PutRequest : AddRequest {
  static constexpr std::string_view kName = "put";
  using Answer = RecordId;
  /// One object or array, as UTF-8.
  std::string data;
  auto fields() { return std::tie(operands, effect, engine, file, data); }
};

}  // namespace storhfs
