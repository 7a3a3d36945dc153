#pragma once

#include "engine/json/json_diff.h"
#include "engine/os/content.h"

namespace storhfs {

/// What a put does if the record has changed since its base.
enum class ConflictRule : std::uint8_t {
  kMerge,
  kRefuse,
  kOverwrite,
  /// As kMerge, but where the saver would win, the outcome is a Conflict.
  kMergeOrYield,
};

/// The version that a put's writer began from.
struct Base {
  ContentPtr content;
  ConflictRule rule = ConflictRule::kMerge;
  /// Counts as the stored version if there is none. Set if the writer took the record away to make it anew.
  ContentPtr removed;
};

struct MergeReport {
  enum class Result : std::uint8_t {
    kNeedless,
    kMerged,
    // In these two cases the saver's bytes are stored as they are.
    kRecordDeleted,
    kRecordCorrupt,
  };

  Result result = Result::kNeedless;
  /// Changed by both sides. They have the saver's value.
  std::vector<FieldPath> overlaps;

  [[nodiscard]] bool saver_won() const { return result > Result::kMerged || !overlaps.empty(); }
};

struct MergedSave {
  /// Empty if the bytes of the save are the record.
  std::optional<std::string> bytes;
  MergeReport report;
};

/// What saving `bytes` over `stored` is to leave. `bytes` is whole JSON. Throws EBADMSG under kRefuse.
MergedSave merge_save(std::string_view bytes, const Base& base, const ContentPtr& stored);

/// The refusal under kRefuse. `what` says what has changed.
[[noreturn]] void refuse_conflict(const std::string& what);

}  // namespace storhfs
