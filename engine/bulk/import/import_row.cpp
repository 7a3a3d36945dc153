#include "engine/bulk/import/import_row.h"

#include <fmt/format.h>
#include "engine/json/json_error.h"
#include "engine/json/json_tree.h"
#include "engine/json/php_json.h"
#include "engine/json/white_space.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

/// The top-level members of a row. Of a repeated "id" or "data" the last counts.
struct RowShape {
  RowShape(JsonValue row, std::string_view data_key) {
    for (const JsonMember& member : row.members()) {
      if (member.key == "id") {
        id = member.value;
      } else if (member.key == data_key) {
        data = member.value.is_container() ? std::optional(member.value.span()) : std::nullopt;
      } else if (!first_other) {
        first_other = member;
      }
    }
  }

  std::optional<JsonValue> id;
  std::optional<TextSpan> data;
  std::optional<JsonMember> first_other;
};

[[noreturn]] void refuse_row(std::string_view text, TextSpan place, const std::string& problem) {
  throw ContentError(TextPosition::of(text, place.begin), problem);
}

}  // namespace

ImportRow ImportRow::parse(std::string_view text, Engine engine) {
  const JsonTree tree = JsonTree::up_to_error(text, Dialect::kNew, 1);
  const JsonValue row = tree.root();
  if (!row.is_object() && row.kind() != JsonKind::kMissing)
    refuse_row(text, row.span(), "expected one JSON object for each record");
  tree.require_no_error();

  const auto payload = layout_of(engine).has_jobs() ? row.find("payload") : std::nullopt;
  const bool is_job = payload && payload->is_container();
  const std::string_view data_key = is_job ? "payload" : "data";
  RowShape shape(row, data_key);
  if (is_job && shape.id && shape.id->kind() == JsonKind::kNull) shape.id.reset();
  const auto id_text = shape.id ? shape.id->string() : std::nullopt;
  const auto id = id_text ? RecordId::parse(*id_text) : std::nullopt;
  // storh would keep only `data` of any object that has it. Here an object that has more stays whole.
  if (!shape.data || (shape.id && !id_text) || (!id && shape.first_other))
    return {id, on_one_line(text, Dialect::kNew), row.span()};
  if (shape.id && id_text && !id)
    refuse_row(text, shape.id->span(),
               fmt::format(R"("id" is {}, which is no UUIDv7; leave it out to get a new one)",
                           shortened(quote_json(*id_text))));
  if (shape.first_other)
    refuse_row(text, shape.first_other->key_span,
               fmt::format(R"({0} beside "id" and "{1}" would be lost; move it into "{1}")",
                           shortened(quote_json(shape.first_other->key)), data_key));
  return {id, on_one_line(shape.data->in(text), Dialect::kNew), *shape.data};
}

}  // namespace storhfs
