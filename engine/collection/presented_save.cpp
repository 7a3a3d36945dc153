#include "engine/collection/presented_save.h"

#include <algorithm>

#include "engine/collection/field_save.h"
#include "engine/format/record_fields.h"
#include "engine/json/white_space.h"

namespace storhfs {
namespace {

/// All three versions are merged as the writer sees them, and only the result is made compact.
MergedSave merge_pretty_save(const Put& put, const ContentPtr& stored) {
  const Presentation& pretty = put.presentation;
  const Base base{pretty.content_of(put.base.content), put.base.rule, pretty.content_of(put.base.removed)};
  MergedSave merged = merge_save(put.bytes, base, pretty.content_of(stored));
  const std::string text = merged.bytes.value_or(put.bytes);
  std::string record = stored ? stored->read_all() : "";
  if (!same_but_for_white_space(text, record) || !is_jsonc(record, Dialect::kNew))
    record = has_comments(text) || !is_jsonc(text, Dialect::kNew) ? text : without_white_space(text) + '\n';
  return {std::move(record), std::move(merged.report)};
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
  const JsonTree own = JsonTree::up_to_error(put.bytes, Dialect::kStored);
  return TextPosition::of(put.bytes, place.offset_in(own.root()));
}

}  // namespace

MergedSave record_after(const Put& put, const ContentPtr& stored) {
  if (put.presentation.is_field()) return merge_field_save(put.presentation, put.bytes, put.base, stored);
  return put.presentation.is_as_stored() ? merge_save(put.bytes, put.base, stored)
                                         : merge_pretty_save(put, stored);
}

void with_writers_positions(const Put& put, std::string_view record, FunctionRef<void()> check) {
  try {
    check();
  } catch (const ContentError& error) {
    if (record == put.bytes) throw;
    throw error.at(writers_position(put, record, error.position()));
  }
}

}  // namespace storhfs
