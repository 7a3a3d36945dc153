#include "engine/query/datum.h"

#include <algorithm>
#include <utility>
#include "engine/format/record_parser.h"
#include "engine/json/compact.h"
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

std::weak_ordering compare_numbers(const Scalar& left, const Scalar& right) {
  const auto* left_integer = std::get_if<std::int64_t>(&left);
  const auto* right_integer = std::get_if<std::int64_t>(&right);
  if (left_integer != nullptr && right_integer != nullptr) return *left_integer <=> *right_integer;
  return std::weak_order(
      left_integer != nullptr ? static_cast<double>(*left_integer) : std::get<double>(left),
      right_integer != nullptr ? static_cast<double>(*right_integer) : std::get<double>(right));
}

class DatumReader final : public JsonVisitor {
 public:
  explicit DatumReader(std::span<const std::string> fields) : fields_(fields), data_(fields.size()) {}

  void key(std::size_t depth, std::string& name, std::size_t offset) override {
    if (depth == 1) {
      begin_field(name);
    } else if (current_ != nullptr) {
      writer_.key(depth - 1, name, offset);
    }
  }

  void scalar(std::size_t depth, Scalar&& value, std::size_t offset) override {
    if (!wants(depth, false)) return;
    if (depth == 1) {
      *std::exchange(current_, nullptr) = Datum::of(std::move(value));
    } else {
      writer_.scalar(depth - 1, std::move(value), offset);
    }
  }

  void container(std::size_t depth, bool is_object, std::size_t offset) override {
    if (wants(depth, !is_object)) writer_.container(depth - 1, is_object, offset);
  }

  std::vector<Datum> finish() {
    end_field();
    return std::move(data_);
  }

 private:
  bool wants(std::size_t depth, bool is_array) {
    if (depth == 0) {
      end_field();
      std::ranges::fill(data_, Datum());
      next_element_ = is_array ? std::optional<std::size_t>(0) : std::nullopt;
    }
    // To PHP a list's positions are keys.
    if (depth == 1 && next_element_) begin_field(std::to_string((*next_element_)++));
    return current_ != nullptr;
  }

  void begin_field(const std::string& name) {
    end_field();
    if (const auto found = std::ranges::find(fields_, name); found != fields_.end())
      current_ = &data_[static_cast<std::size_t>(found - fields_.begin())];
  }

  void end_field() {
    if (current_ != nullptr) *std::exchange(current_, nullptr) = {Datum::Kind::kContainer, writer_.finish()};
  }

  std::span<const std::string> fields_;
  std::vector<Datum> data_;
  Datum* current_ = nullptr;
  std::optional<std::size_t> next_element_;
  CompactWriter writer_;
};

struct FieldNameReader final : JsonVisitor {
  void key(std::size_t depth, std::string& name, std::size_t /*offset*/) override {
    if (depth == 1) names.push_back(std::move(name));
  }

  std::vector<std::string> names;
};

}  // namespace

std::size_t Datum::bytes() const {
  const auto* text = std::get_if<std::string>(&value);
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

std::vector<Datum> read_data(std::string_view text, const RecordId& id, std::span<const std::string> fields) {
  DatumReader reader(fields);
  walk_record_data(text, id, Dialect::kStored, reader);
  return reader.finish();
}

std::vector<std::string> read_field_names(std::string_view text, const RecordId& id) {
  FieldNameReader reader;
  walk_record_data(text, id, Dialect::kStored, reader);
  return std::move(reader.names);
}

}  // namespace storhfs
