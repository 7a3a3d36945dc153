#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "engine/format/record_id.h"

namespace storhfs {

/// What the user asks of a restore, and what the command knows of its source.
struct RestoreChoices {
  /// Set if only these records of the directory count.
  std::optional<std::vector<RecordId>> only;
  /// If there are any, only these come back, in the records that both sides have.
  std::vector<std::string> field_names;
  bool deletes = false;
  bool restores_queues = false;
  bool skips_corrupt = false;
  /// A new collection then does without a unique index that its records break: a backup that was cut short
  /// has records of two times. And private records may join a collection that is open.
  bool is_forced = false;

  /// Whether the source may lack records that its store had, and so cannot say what to delete.
  bool is_incomplete = false;
  /// Whether it is known to have the records as they were stored, and not indented.
  bool is_as_stored = false;
  /// Of the store that it is a whole backup of.
  std::string store_id;
  /// If it is a part of a store: numbers_of() each directory above it.
  std::vector<std::string> rights_above;

  auto fields() {
    return std::tie(only, field_names, deletes, restores_queues, skips_corrupt, is_forced, is_incomplete,
                    is_as_stored, store_id, rights_above);
  }
};

}  // namespace storhfs
