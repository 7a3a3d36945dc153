#include "engine/documents/index/range_lines.h"

#include <fmt/format.h>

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

/// Empty for what needs the parser.
std::optional<Scalar> plain_scalar(std::string_view json) {
  if (json.size() >= 2 && json.front() == '"' && json.back() == '"') {
    const std::string_view text = json.substr(1, json.size() - 2);
    const bool is_plain = std::ranges::all_of(
        text, [](char byte) { return byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\'; });
    return is_plain ? std::optional<Scalar>(std::string(text)) : std::nullopt;
  }
  const std::string_view digits = json.substr(json.starts_with('-') ? 1 : 0);
  if (digits.empty() || digits[0] < '1' || digits[0] > '9' || digits.back() == '.') return std::nullopt;
  if (const auto integer = parse_number<std::int64_t>(json)) return *integer;
  double number = 0;
  const auto [end, error] = std::from_chars(json.begin(), json.end(), number, std::chars_format::fixed);
  return error == std::errc() && end == json.end() ? std::optional<Scalar>(number) : std::nullopt;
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

std::optional<PlainRangeLine> PlainRangeLine::parse(std::string_view line) {
  constexpr std::string_view kStart = R"({"key":")";
  constexpr std::string_view kValue = R"(","value":)";
  constexpr std::string_view kMiddle = R"(,"count":1,"ids":[")";
  constexpr std::string_view kEnd = R"("],"remove":[]})";
  constexpr std::size_t kTail = kMiddle.size() + RecordId::kTextSize + kEnd.size();
  if (line.size() < kStart.size() + kTail || !line.starts_with(kStart) || !line.ends_with(kEnd))
    return std::nullopt;
  const std::string_view tail = line.substr(line.size() - kTail);
  std::string_view rest = line.substr(kStart.size(), line.size() - kStart.size() - kTail);
  const std::string_view key = rest.substr(0, rest.find('"'));
  rest.remove_prefix(key.size());
  auto value = rest.starts_with(kValue) && tail.starts_with(kMiddle)
                   ? plain_scalar(rest.substr(kValue.size()))
                   : std::nullopt;
  if (!value) return std::nullopt;
  return PlainRangeLine{key, std::move(*value), tail.substr(kMiddle.size(), RecordId::kTextSize)};
}

std::optional<RangeLine> PlainRangeLine::whole() const {
  const bool is_key = !key.empty() && std::ranges::all_of(key, [](char letter) {
    return letter == '-' || (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z');
  });
  const auto record = is_key ? RecordId::parse(id) : std::nullopt;
  return record ? std::optional(RangeLine{std::string(key), value, 1, {*record}, {}}) : std::nullopt;
}

std::optional<RangeLine> RangeLine::parse(std::string_view line) {
  const auto plain = PlainRangeLine::parse(line);
  if (auto whole = plain ? plain->whole() : std::nullopt) return whole;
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
