#include "fusefs/save/merge_notes.h"

#include <fmt/format.h>

#include "engine/format/record_diff.h"
#include "engine/history/version_names.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

std::string what_was_replaced(const BaseChoice& base, const Applied& applied) {
  using Result = MergeReport::Result;
  const MergeReport& merge = applied.merge;
  if (!merge.overlaps.empty())
    return fmt::format("someone else changed {} too, and this save won", field_names(merge.overlaps));
  if (merge.result == Result::kRecordCorrupt)
    return "saved without a merge, since the record had changed and one of its versions is corrupt";
  if (base.kind == BaseChoice::Kind::kDropped && applied.before &&
      stamp_of(applied.before->stat) != base.stamp)
    return "saved without a merge, since the version that its writer read is no longer held";
  if (base.kind == BaseChoice::Kind::kRestore && applied.before &&
      stamp_of(applied.before->stat) != base.stamp)
    return "its writer put back the bytes that it had read earlier, over a later change";
  return {};
}

}  // namespace

std::string merge_note(const std::string& directory, const RecordId& id, const BaseChoice& base,
                       const Outcome& outcome) {
  const std::string shown = join_path(directory, id.file_name());
  const auto* applied = std::get_if<Applied>(&outcome);
  if (applied != nullptr && applied->merge.result == MergeReport::Result::kRecordDeleted)
    return shown + ": the record was deleted after its writer read it, and this save brought it back";
  const std::string what = applied != nullptr ? what_was_replaced(base, *applied) : "";
  if (applied == nullptr || what.empty()) {
    if (base.doubtful.empty()) return {};
    return fmt::format(
        "{}: kept the newer {}, which the editor seems not to have loaded; to change that, start the editor "
        "again",
        shown, field_names(base.doubtful));
  }
  if (!applied->recorded_at)
    return fmt::format("{}: {}; the history is off, so the other version is gone", shown, what);
  return fmt::format("{}: {}; the other version is {}", shown, what,
                     join_path(directory, path_of_version(id, moment_before(*applied->recorded_at))));
}

}  // namespace storhfs
