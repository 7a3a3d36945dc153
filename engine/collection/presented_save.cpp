#include "engine/collection/presented_save.h"

#include <algorithm>

#include "engine/format/record_fields.h"
#include "engine/json/json_merge.h"

namespace storhfs {
namespace {

/// All three versions are merged as the writer sees them.
RecordAfter merged_with(const Put& put, const ContentPtr& stored) {
  using Merge = RecordAfter::Merge;
  if (!put.base) return {.merge = put.unmerged ? Merge::kMerged : Merge::kNeedless};
  if (!stored) return {.merge = Merge::kImpossible};
  const std::string base = put.presentation.content_of(put.base)->read_all();
  const std::string current = put.presentation.content_of(stored)->read_all();
  if (base == current) return {};
  try {
    MergedJson merged = merge_json(base, put.bytes, current);
    return {std::move(merged.text), merged.overlaps.empty() ? Merge::kMerged : Merge::kImpossible};
  } catch (const ContentError&) {
    return {.merge = Merge::kImpossible};
  }
}

TextPosition writers_position(const Put& put, std::string_view record, TextPosition position) {
  const JsonTree whole = JsonTree::up_to_error(record, Dialect::kStored);
  JsonPlace place = JsonPlace::of(whole.root(), position.offset_in(record));
  if (put.presentation.is_field()) {
    const JsonPath above = path_named(whole.root().find("data"), put.presentation.field());
    const bool is_inside = place.path.size() > above.size() + 1 &&
                           std::ranges::equal(above, std::span(place.path).subspan(1, above.size()));
    if (!is_inside) return {};
    place.path.erase(place.path.begin(), place.path.begin() + std::ssize(above) + 1);
  }
  const std::string& text = put.unmerged ? *put.unmerged : put.bytes;
  const JsonTree own = JsonTree::up_to_error(text, Dialect::kStored);
  return TextPosition::of(text, place.offset_in(own.root()));
}

}  // namespace

RecordAfter record_after(const Put& put, const ContentPtr& stored) {
  RecordAfter after = merged_with(put, stored);
  if (auto record = put.presentation.record_of(after.bytes ? *after.bytes : put.bytes, stored))
    after.bytes = std::move(record);
  return after;
}

void with_writers_positions(const Put& put, std::string_view record, FunctionRef<void()> check) {
  try {
    check();
  } catch (const ContentError& error) {
    if (record == put.bytes && !put.unmerged) throw;
    throw error.at(writers_position(put, record, error.position()));
  }
}

}  // namespace storhfs
