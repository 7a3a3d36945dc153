#include "engine/documents/index/range_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include "engine/documents/index/index_keys.h"
#include "engine/json/jsonc.h"
#include "engine/json/php_json.h"
#include "engine/util/path.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

class RangeLineReader final : public JsonVisitor {
 public:
  void key(std::size_t depth, std::string& name, std::size_t /*offset*/) override {
    if (depth == 1) member_ = name;
  }

  void container(std::size_t depth, bool /*is_object*/, std::size_t /*offset*/) override {
    if (depth > 0 && member_ == "value") usable_ = false;
  }

  void scalar(std::size_t depth, Scalar&& value, std::size_t /*offset*/) override {
    const auto* text = std::get_if<std::string>(&value);
    if (depth == 2 && text != nullptr && (member_ == "ids" || member_ == "remove")) {
      const auto id = RecordId::parse(*text);
      if (id) (member_ == "ids" ? line_.added : line_.removed).push_back(*id);
      usable_ = usable_ && id;
    } else if (member_ == "key" && text != nullptr) {
      line_.key = *text;
    } else if (const auto* count = std::get_if<std::int64_t>(&value);
               count != nullptr && member_ == "count") {
      line_.count = *count;
    } else if (member_ == "value") {
      line_.value = std::move(value);
    }
  }

  std::optional<RangeLine> finish() {
    if (!usable_ || line_.key.empty()) return std::nullopt;
    return std::move(line_);
  }

 private:
  std::string member_;
  RangeLine line_;
  bool usable_ = true;
};

/// Nearly every line adds one id, and has an integer that needs no parser. Empty for any other.
std::optional<RangeLine> plain_range_line(std::string_view text) {
  constexpr std::string_view kStart = R"({"key":")";
  constexpr std::string_view kValue = R"(","value":)";
  constexpr std::string_view kMiddle = R"(,"count":1,"ids":[")";
  constexpr std::string_view kEnd = R"("],"remove":[]})";
  if (!text.starts_with(kStart)) return std::nullopt;
  text.remove_prefix(kStart.size());
  const std::string_view key(text.begin(), std::ranges::find_if(text, [](char letter) {
                               return letter != '-' && (letter < '0' || letter > '9') &&
                                      (letter < 'a' || letter > 'z');
                             }));
  text.remove_prefix(key.size());
  if (key.empty() || !text.starts_with(kValue) || text.substr(kValue.size()).starts_with('0') ||
      text.substr(kValue.size()).starts_with('-'))
    return std::nullopt;
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin() + kValue.size(), text.end(), number);
  const std::string_view rest(end, text.end());
  if (error != std::errc() || rest.size() != kMiddle.size() + RecordId::kTextSize + kEnd.size() ||
      !rest.starts_with(kMiddle) || !rest.ends_with(kEnd))
    return std::nullopt;
  const auto id = RecordId::parse(rest.substr(kMiddle.size(), RecordId::kTextSize));
  return id ? std::optional(RangeLine{std::string(key), number, 1, {*id}, {}}) : std::nullopt;
}

std::string quoted_ids(const std::vector<RecordId>& ids) {
  std::string list;
  for (const RecordId& id : ids) list += fmt::format("{}\"{}\"", list.empty() ? "" : ",", id.text());
  return list;
}

}  // namespace

RangeFiles::RangeFiles(const std::string& field)
    : base("range/" + to_hex(field) + ".jsonl"),
      checkpoints("range/" + to_hex(field) + ".idx.jsonc"),
      delta("range/" + to_hex(field) + ".delta.jsonl") {}

RangeLine RangeLine::adding(const Scalar& value, const RecordId& id, std::int64_t count) {
  return {range_key(value), value, count, {id}, {}};
}

RangeLine RangeLine::removing(const Scalar& value, const RecordId& id, std::int64_t count) {
  return {range_key(value), value, count, {}, {id}};
}

std::optional<RangeLine> RangeLine::parse(std::string_view line) {
  if (auto plain = plain_range_line(line)) return plain;
  RangeLineReader reader;
  try {
    if (!line.starts_with('{')) return std::nullopt;
    walk_jsonc(line, Dialect::kNew, reader);
  } catch (const ContentError&) {
    return std::nullopt;
  }
  return reader.finish();
}

std::string RangeLine::text() const {
  return fmt::format(R"({{"key":{},"value":{},"count":{},"ids":[{}],"remove":[{}]}})"
                     "\n",
                     quote_json(key), encode_json(value), count, quoted_ids(added), quoted_ids(removed));
}

void for_each_range_line(const Directory& root, const std::string& entries, const std::string& field,
                         FunctionRef<void(std::string_view)> visit) {
  const RangeFiles files(field);
  for (const std::string& path : {files.base, files.delta}) {
    if (const auto file = root.find_file(join_path(entries, path))) for_each_line(*file, 0, true, visit);
  }
}

void RangeCheckpoints::add_line(std::string_view key, std::size_t size) {
  if (lines_++ % kStride == 0)
    items_ += fmt::format(R"({}{{"key":"{}","offset":{}}})", items_.empty() ? "" : ",", key, offset_);
  offset_ += size;
}

std::string RangeCheckpoints::text() const {
  return fmt::format("{{\"stride\":{},\"checkpoints\":[{}]}}\n", kStride, items_);
}

}  // namespace storhfs
