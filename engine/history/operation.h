#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/util/time.h"

namespace storhfs {

enum class OperationId : std::uint64_t {};

std::string text_of(OperationId id);
std::optional<OperationId> parse_operation_id(std::string_view text);

/// One process's run of changes.
struct Operation {
  OperationId id{};
  /// No later than its first entry.
  WallTime started;
  uid_t user = 0;
  std::string command;

  static std::shared_ptr<const Operation> start(WallTime now, uid_t user, std::string command);
};

using OperationPtr = std::shared_ptr<const Operation>;

/// Where a change comes from.
struct Provenance {
  /// Null for this process's own.
  OperationPtr operation;
  /// For either half of a move between collections: the other collection.
  std::optional<std::string> counterpart;
  /// For an undo: the times of the record's entries that it takes back.
  std::vector<WallTime> undoes;
  /// For a change that was pending: when the user made it, from History::next_time().
  std::optional<WallTime> acknowledged;
  /// The room on the disk that was promised for its entry. See HistoryRoom.
  std::shared_ptr<const void> room;
};

}  // namespace storhfs
