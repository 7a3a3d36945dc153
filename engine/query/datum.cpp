#include "engine/query/datum.h"

#include <algorithm>
#include <utility>
#include "engine/json/number.h"
#include "engine/json/php_json.h"

namespace storhfs {
namespace {

/// As storh prints it to compare it. Depth tells a closing bracket from a further member, and so matters.
std::string pretty_json(std::string_view compact) {
  std::string text;
  std::size_t depth = 1;
  const auto new_line = [&] { (text += '\n').append(4 * depth, ' '); };
  bool in_string = false;
  for (std::size_t at = 0; at < compact.size(); ++at) {
    const char byte = compact[at];
    if (in_string ? byte == '\\' : compact.substr(at).starts_with("[]")) {
      text += compact.substr(at++, 2);
      continue;
    }
    in_string = in_string != (byte == '"');
    if (!in_string && (byte == ']' || byte == '}')) {
      --depth;
      new_line();
    }
    text += byte;
    if (in_string) continue;
    if (byte == '[' || byte == '{') ++depth;
    if (byte == '[' || byte == '{' || byte == ',') new_line();
  }
  return text;
}

/// Values of two types differ in the first character of their JSON. Any digit will do for a number.
char first_character(const Datum& datum) {
  if (const auto* text = std::get_if<std::string>(&datum.value))
    return datum.kind == Datum::Kind::kContainer ? text->front() : '"';
  if (const auto* truth = std::get_if<bool>(&datum.value)) return *truth ? 't' : 'f';
  return std::holds_alternative<std::nullptr_t>(datum.value) ? 'n' : '0';
}

}  // namespace

std::size_t Datum::bytes() const {
  const auto* exact = std::get_if<LongNumber>(&value);
  const auto* text = exact != nullptr ? &exact->spelling : std::get_if<std::string>(&value);
  return sizeof *this + (text != nullptr ? text->size() : 0);
}

std::weak_ordering compare(const Datum& left, const Datum& right) {
  const char type = first_character(left);
  if (type != first_character(right)) return type <=> first_character(right);
  if (type == '0') return compare_numbers(left.value, right.value);
  if (!std::holds_alternative<std::string>(left.value)) return std::weak_ordering::equivalent;
  const auto& left_text = std::get<std::string>(left.value);
  const auto& right_text = std::get<std::string>(right.value);
  return type == '"' ? left_text <=> right_text : pretty_json(left_text) <=> pretty_json(right_text);
}

}  // namespace storhfs
