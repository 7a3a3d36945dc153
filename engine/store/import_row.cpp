#include "engine/store/import_row.h"

#include <fmt/format.h>
#include "engine/format/record_data.h"
#include "engine/json/compact.h"
#include "engine/json/json_error.h"
#include "engine/json/php_json.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

struct RowShape final : JsonVisitor {
  explicit RowShape(std::string_view text) : line(text) {}

  void key(std::size_t depth, std::string& name, std::size_t offset) override {
    if (depth != 1) return;
    member = name;
    if (name != "id" && name != "data" && !other_key) other_key = {name, offset};
  }

  void scalar(std::size_t depth, Scalar&& value, std::size_t offset) override {
    if (depth == 0) not_an_object(offset);
    if (depth == 1 && member == "id") id = {std::move(value), offset};
    if (depth == 1 && member == "data") has_data = false;
  }

  void container(std::size_t depth, bool is_object, std::size_t offset) override {
    if (depth == 0 && !is_object) not_an_object(offset);
    if (depth == 1 && member == "id") id = {nullptr, offset};
    if (depth == 1 && member == "data") has_data = true;
  }

  [[noreturn]] void not_an_object(std::size_t offset) const {
    fail(offset, "expected one JSON object on each line; jq -c '.[]' makes that of an array");
  }

  [[noreturn]] void fail(std::size_t offset, const std::string& problem) const {
    throw ContentError(TextPosition::of(line, offset), problem);
  }

  std::string_view line;
  std::string member;
  std::optional<std::pair<Scalar, std::size_t>> id;
  std::optional<std::pair<std::string, std::size_t>> other_key;
  bool has_data = false;
};

}  // namespace

ImportRow ImportRow::parse(std::string_view line) {
  RowShape shape(line);
  walk_jsonc(line, Dialect::kNew, shape);
  const std::string* id_text = shape.id ? std::get_if<std::string>(&shape.id->first) : nullptr;
  const auto id = id_text != nullptr ? RecordId::parse(*id_text) : std::nullopt;
  // storh would keep only `data` of any object that has it. Here an object that has more stays whole.
  if (!shape.has_data || (shape.id && id_text == nullptr) || (!id && shape.other_key))
    return {id, compact_json(line, Dialect::kNew)};
  if (shape.id && id_text != nullptr && !id)
    shape.fail(shape.id->second,
               fmt::format(R"("id" is {}, which is no UUIDv7; leave it out to get a new one)",
                           shortened(quote_json(*id_text))));
  if (shape.other_key)
    shape.fail(shape.other_key->second,
               fmt::format(R"({} beside "id" and "data" would be lost; move it into "data")",
                           shortened(quote_json(shape.other_key->first))));
  if (id) return {id, compact_record_data(line, *id, Dialect::kStored)};
  const std::string whole = compact_json(line, Dialect::kNew);
  constexpr std::size_t kStart = std::string_view(R"({"data":)").size();
  return {std::nullopt, whole.substr(kStart, whole.size() - kStart - 1)};
}

}  // namespace storhfs
