#pragma once

#include "engine/collection/collection_writer.h"
#include "engine/history/history_settings.h"

namespace storhfs {

enum class CommitMode : std::uint8_t { kStrict, kBatch };

/// What a save does if the record has changed since its writer read it.
enum class ConflictRule : std::uint8_t { kMerge, kRefuse, kOverwrite };

struct WriteOptions {
  Duration unlink_delay = std::chrono::seconds(1);
  CommitMode commit = CommitMode::kStrict;
  ConflictRule conflict = ConflictRule::kMerge;
  HistoryOptions history;
  std::uint64_t max_record_size = std::uint64_t{64} << 20U;
  /// For the bytes of all open drafts together.
  std::uint64_t draft_memory = std::uint64_t{64} << 20U;
  WriterOptions writer;
  /// For the command that the reason of a refusal ends with.
  std::string mount_point;
};

}  // namespace storhfs
