#pragma once

#include "fusefs/holds/field_values.h"

namespace storhfs {

// A filesystem cannot see which version an edit started from, and opposite intents can send the same
// requests. So a save is merged only where every reading of the requests gives one result. docs/editing.md
// has this rule in words.

/// What a save does to a field in which it differs from the store.
enum class Decision : std::uint8_t {
  kStore,
  /// The writer left the field alone, so the stored value stays.
  kKeep,
  /// Someone else changed the field too. It is refused, and the next save wins.
  kConflict,
  /// The value may come from a stale buffer, or be a correction. It is refused every time.
  kDoubt,
};

/// What a process has done to the fields of one record.
struct FieldRecord {
  /// The value that it last stored in each.
  FieldValues own;
  /// The other writer's value, where its last save was refused for a conflict.
  FieldValues warned;
  /// What its descendants in its session have stored, and what it has stored through another of the record's
  /// files.
  FieldValues by_descendants;
};

/// What is known of a save's writer.
struct Evidence {
  /// The versions that its process holds, oldest first.
  std::vector<FieldState> held;
  const FieldRecord& fields;
  /// The versions that its session has opened. They count only if the process holds none.
  std::vector<FieldState> opened_in_session;
  const FieldValues& written_in_session;
  /// The part of that which came after its last open.
  FieldValues written_since_open;
  /// Whether the store still has the very version that the writer's last save stored.
  bool is_stored_by_writer = false;
  /// Whether the writer has said which version it loaded, and has changed that text.
  bool is_edit_of_loaded = false;
  /// Whether the save means something even if it changes no field of its own: it edits comments, say.
  bool is_no_rollback = false;
};

struct Judgement {
  std::map<FieldPath, Decision> fields;
  /// Whether the save has no change of its own, and so can only mean to take back what was written since.
  bool is_rollback = false;

  [[nodiscard]] std::vector<FieldPath> fields_with(Decision decision) const;
};

Judgement judge_save(const Evidence& evidence, FieldState stored, FieldState save);

}  // namespace storhfs
