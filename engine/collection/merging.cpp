#include "engine/collection/merging.h"

#include "engine/format/record_diff.h"
#include "engine/json/json_merge.h"

namespace storhfs {

void refuse_conflict(const std::string& what) {
  throw Error(EBADMSG,
              what + " since the record was read (conflict=refuse); read it again, and redo the edit");
}

MergedSave merge_save(std::string_view bytes, const Base& base, const ContentPtr& stored) {
  using Result = MergeReport::Result;
  if (!base.content || base.rule == ConflictRule::kOverwrite) return {};
  const ContentPtr& current = stored ? stored : base.removed;
  if (!current) {
    if (base.rule == ConflictRule::kRefuse)
      throw Error(
          EBADMSG,
          "deleted since it was read (conflict=refuse); copy the kept bytes onto it to bring it back");
    return {.report = {Result::kRecordDeleted}};
  }
  const std::string old_bytes = base.content->read_all();
  const std::string current_bytes = current->read_all();
  if (old_bytes == current_bytes) return {};
  if (base.rule == ConflictRule::kRefuse && bytes != old_bytes) {
    const auto changes = diff_records(old_bytes, current_bytes);
    if (!changes) refuse_conflict("the bytes have changed");
    if (!changes->empty()) refuse_conflict(field_names(paths_of(*changes)) + " changed");
  }
  try {
    MergedJson merged = merge_json(old_bytes, bytes, current_bytes);
    return {std::move(merged.text), {Result::kMerged, std::move(merged.overlaps)}};
  } catch (const ContentError&) {
    return {.report = {Result::kRecordCorrupt}};
  }
}

}  // namespace storhfs
