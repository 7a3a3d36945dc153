#include "engine/history/reversal.h"

#include <fmt/format.h>

#include "engine/format/record_diff.h"
#include "engine/json/json_merge.h"

namespace storhfs {
namespace {

void object_unless_forced(OnLaterChange on_later_change, const std::string& reason) {
  if (on_later_change == OnLaterChange::kSkip) throw ChangedSince(reason + "; --force overrides that");
}

/// Not even by force: the job could run twice.
void require_job_in_place(const HistoryEntry& entry, const std::optional<RecordImage>& current) {
  const auto is_like = [&](const std::optional<RecordImage>& image) {
    return image ? current && current->state == image->state : !current;
  };
  if (!layout_of(entry.engine).has_jobs() || !entry.id || is_like(entry.after) || is_like(entry.before))
    return;
  throw ChangedForGood(current ? fmt::format("a worker has moved the job to {}/ since", current->state)
                               : "the job has left the queue since");
}

std::string what_differs(const RecordImage& earlier, const RecordImage& current) {
  const auto changes = diff_records(earlier.bytes, current.bytes);
  return (changes ? field_names(paths_of(*changes)) : "it") + " changed since";
}

std::string reversed_bytes(const RecordImage& before, const RecordImage& after, const RecordImage& current,
                           OnLaterChange on_later_change, std::vector<FieldPath>& kept) {
  MergedJson merged{before.bytes};
  try {
    merged = merge_json(after.bytes, before.bytes, current.bytes);
  } catch (const ContentError&) {
    object_unless_forced(on_later_change, "it changed since, and one of its versions is corrupt");
  }
  if (merged.overlaps.empty() || on_later_change == OnLaterChange::kForce) return std::move(merged.text);
  ChosenSides sides;
  for (const FieldPath& field : merged.overlaps) sides.emplace(kept.emplace_back(field), MergeSide::kCurrent);
  return merge_json(after.bytes, before.bytes, current.bytes, sides).text;
}

}  // namespace

std::optional<RecordImage> reversed(const HistoryEntry& entry, std::optional<RecordImage> current,
                                    OnLaterChange on_later_change, std::vector<FieldPath>& kept) {
  require_job_in_place(entry, current);
  if (!current) {
    // If this half of a move counted as undone, the other would bring back what has gone since.
    const bool has_moved_in = entry.after && entry.provenance.counterpart;
    if (has_moved_in && layout_of(entry.engine).has_jobs())
      throw ChangedForGood("the job has left the queue since");
    if (has_moved_in || (entry.before && entry.after))
      object_unless_forced(on_later_change, "it was deleted since");
    return entry.before;
  }
  if (!entry.before) {
    if (entry.after && !same_record(entry.after->bytes, current->bytes))
      object_unless_forced(on_later_change, what_differs(*entry.after, *current));
    return std::nullopt;
  }
  const RecordImage& before = *entry.before;
  if (!entry.after) {
    if (same_record(before.bytes, current->bytes)) return current;
    object_unless_forced(on_later_change, "it was made again since, and differs");
    return before;
  }
  const RecordImage& after = *entry.after;
  // A record that was moved onto another shares no fields with it.
  if (entry.provenance.counterpart && !same_record(before.bytes, current->bytes) &&
      !same_record(after.bytes, current->bytes))
    object_unless_forced(on_later_change, what_differs(after, *current));
  if (current->state != after.state) return current;  // The job is back already.
  current->bytes = reversed_bytes(before, after, *current, on_later_change, kept);
  current->state = before.state;
  if (current->owner == after.owner) current->owner = before.owner;
  return current;
}

}  // namespace storhfs
