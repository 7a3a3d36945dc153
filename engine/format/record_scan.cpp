#include "engine/format/record_scan.h"

#include <simdjson.h>
#include <bit>

#include "engine/format/limits.h"
#include "engine/format/record_parser.h"
#include "engine/json/number.h"

namespace storhfs {
namespace {

using simdjson::dom::element;
using simdjson::dom::element_type;

Scalar scalar_of(element value) {
  if (value.is_string()) return std::string(value.get_string().value());
  if (value.type() == element_type::INT64) return value.get_int64().value();
  if (value.is_number()) return value.get_double().value();
  return value.is_bool() ? Scalar(value.get_bool().value()) : Scalar(nullptr);
}

void visit_element(element value, std::size_t depth, JsonVisitor& visitor) {
  if (value.is_object()) {
    visitor.container(depth, true, 0);
    for (const auto& [key, member] : simdjson::dom::object(value)) {
      std::string name(key);
      visitor.key(depth + 1, name, 0);
      visit_element(member, depth + 1, visitor);
    }
  } else if (value.is_array()) {
    visitor.container(depth, false, 0);
    for (const element inner : simdjson::dom::array(value)) visit_element(inner, depth + 1, visitor);
  } else {
    visitor.scalar(depth, scalar_of(value), 0);
  }
}

/// Empty unless the record is strict JSON in the shape that storh writes, and neither deep nor huge. simdjson
/// would round a long number.
std::optional<element> plain_data(simdjson::dom::parser& parser, std::string_view text, const RecordId& id) {
  simdjson::dom::object record;
  element data;
  std::string_view own_id;
  const bool is_plain =
      text.starts_with('{') && text.size() <= format_limits::kLargestScanned && !may_have_long_number(text) &&
      (text.size() <= parser.capacity() ||
       parser.allocate(std::bit_ceil(text.size()), format_limits::kDeepestScanned) == simdjson::SUCCESS) &&
      parser.parse(text.data(), text.size()).get(record) == simdjson::SUCCESS && record.size() == 2 &&
      record["id"].get(own_id) == simdjson::SUCCESS && RecordId::parse(own_id) == id &&
      record["data"].get(data) == simdjson::SUCCESS;
  return is_plain ? std::optional(data) : std::nullopt;
}

}  // namespace

struct RecordScanner::Parser {
  simdjson::dom::parser dom;
};

RecordScanner::RecordScanner() : parser_(std::make_unique<Parser>()) {}
RecordScanner::~RecordScanner() = default;

void RecordScanner::scan(std::string_view text, const RecordId& id, JsonVisitor& data) {
  if (const auto plain = plain_data(parser_->dom, text, id)) {
    visit_element(*plain, 0, data);
  } else {
    walk_record_data(text, id, Dialect::kStored, data);
  }
}

}  // namespace storhfs
