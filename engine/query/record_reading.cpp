#include "engine/query/record_reading.h"

#include <algorithm>
#include <array>
#include <utility>

#include "engine/format/record_scan.h"
#include "engine/json/compact.h"
#include "engine/util/error.h"
#include "engine/util/letter_case.h"

namespace storhfs {
namespace {

class DatumReader final : public JsonVisitor {
 public:
  DatumReader(std::span<const std::string> fields, std::span<Datum> data) : fields_(fields), data_(data) {
    std::ranges::fill(data_, Datum());
  }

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

  void finish() { end_field(); }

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
  std::span<Datum> data_;
  Datum* current_ = nullptr;
  std::optional<std::size_t> next_element_;
  CompactWriter writer_;
};

class TextFinder final : public JsonVisitor {
 public:
  explicit TextFinder(std::string_view folded) : folded_(folded) {}

  void scalar(std::size_t depth, Scalar&& value, std::size_t /*offset*/) override {
    const auto* text = std::get_if<std::string>(&value);
    found_ = depth > 0 && (found_ || (text != nullptr && contains_folded(*text, folded_)));
  }
  void container(std::size_t depth, bool /*is_object*/, std::size_t /*offset*/) override {
    found_ = found_ && depth > 0;  // Of two "data" the last counts.
  }

  [[nodiscard]] bool found() const { return found_; }

 private:
  std::string_view folded_;
  bool found_ = false;
};

/// No field that a path can spell has this byte.
constexpr char kSearchMark = '\0';

/// Whether the record's bytes show that none of its strings has the text, so that it need not be parsed.
bool plainly_lacks(std::string_view record, std::string_view folded) {
  // An escape may hide a part of the text, or come before an accent.
  const auto has_short_escape = [](char byte) {
    return byte == '"' || byte == '\\' || byte == '/' || static_cast<unsigned char>(byte) < ' ';
  };
  if (record.find('\\') != std::string_view::npos &&
      (record.find("\\u") != std::string_view::npos || std::ranges::any_of(folded, has_short_escape) ||
       (!folded.empty() && static_cast<unsigned char>(folded.front()) >= 0x80)))
    return false;
  // If it is no UTF-8, the parser says where.
  return unless_it_fails([&] { return !contains_folded(record, folded); });
}

Datum datum_below(const Datum& container, std::string_view name) {
  if (container.kind != Datum::Kind::kContainer) return {};
  const auto& json = std::get<std::string>(container.value);
  const JsonTree tree(json, Dialect::kStored, 1 + static_cast<std::size_t>(std::ranges::count(name, '.')));
  const auto value = value_at(tree.root(), path_named(tree.root(), name));
  if (!value) return {};
  auto scalar = value->scalar();
  return scalar ? Datum::of(std::move(*scalar))
                : Datum{Datum::Kind::kContainer, std::string(value->span().in(json))};
}

struct FieldNameReader final : JsonVisitor {
  void key(std::size_t depth, std::string& name, std::size_t /*offset*/) override {
    if (depth == 1) names.push_back(std::move(name));
  }

  std::vector<std::string> names;
};

}  // namespace

std::string search_field(std::string_view text) { return kSearchMark + case_folded(text); }

bool is_top_level_key(std::string_view field) {
  return !field.starts_with(kSearchMark) && field.find('.') == std::string_view::npos;
}

FieldReader::FieldReader(std::span<const std::string> fields) : fields_(fields) {
  for (std::size_t number = 0; number < fields.size(); ++number) {
    if (!is_top_level_key(fields[number])) others_.push_back(number);
  }
}

void FieldReader::read_keys(std::string_view text, const RecordId& id, std::span<const std::string> keys,
                            std::span<Datum> data) {
  DatumReader reader(keys, data);
  scanner_.scan(text, id, reader);
  reader.finish();
}

Datum FieldReader::nested_datum(std::string_view text, const RecordId& id, const std::string& field) {
  const std::size_t dot = field.find('.');
  std::array<Datum, 2> top;
  read_keys(text, id, std::array{field, field.substr(0, dot)}, top);
  return top[0].kind != Datum::Kind::kMissing ? top[0] : datum_below(top[1], field.substr(dot + 1));
}

Datum FieldReader::search_result(std::string_view text, const RecordId& id, std::string_view folded) {
  if (plainly_lacks(text, folded)) return Datum::of(false);
  TextFinder finder(folded);
  scanner_.scan(text, id, finder);
  return Datum::of(finder.found());
}

void FieldReader::read(std::string_view text, const RecordId& id, std::span<Datum> data) {
  if (others_.size() < fields_.size()) read_keys(text, id, fields_, data);
  for (const std::size_t number : others_) {
    const std::string& field = fields_[number];
    data[number] = field.starts_with(kSearchMark) ? search_result(text, id, std::string_view(field).substr(1))
                                                  : nested_datum(text, id, field);
  }
}

std::vector<Datum> read_data(std::string_view text, const RecordId& id, std::span<const std::string> fields) {
  std::vector<Datum> data(fields.size());
  FieldReader(fields).read(text, id, data);
  return data;
}

std::vector<std::string> read_field_names(std::string_view text, const RecordId& id) {
  FieldNameReader reader;
  RecordScanner().scan(text, id, reader);
  return std::move(reader.names);
}

}  // namespace storhfs
