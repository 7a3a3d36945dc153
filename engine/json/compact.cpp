#include "engine/json/compact.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include "engine/json/php_json.h"

namespace storhfs {

void CompactWriter::key(std::size_t depth, std::string& name, std::size_t /*offset*/) {
  close_down_to(depth);
  auto& members = open_.back().members;
  if (!members.empty()) text_ += ',';
  const std::size_t start = text_.size();
  (text_ += quote_json(name)) += ':';
  members.push_back({start, text_.size()});
}

void CompactWriter::start_value(std::size_t depth) {
  close_down_to(depth);
  if (!open_.empty() && !open_.back().is_object && text_.size() > open_.back().start + 1) text_ += ',';
}

void CompactWriter::scalar(std::size_t depth, Scalar&& value, std::size_t /*offset*/) {
  start_value(depth);
  text_ += precision_ == Precision::kExact ? exact_json(value) : encode_json(value);
}

void CompactWriter::container(std::size_t depth, bool is_object, std::size_t /*offset*/) {
  start_value(depth);
  open_.push_back({text_.size(), is_object, {}});
  text_ += is_object ? '{' : '[';
}

void CompactWriter::close_down_to(std::size_t depth) {
  for (; open_.size() > depth; open_.pop_back()) {
    if (open_.back().is_object) {
      close_object(open_.back());
    } else {
      text_ += ']';
    }
  }
}

void CompactWriter::close_object(const Open& object) {
  const auto& members = object.members;
  const auto between = [&](std::size_t from, std::size_t to) {
    return std::string_view(text_).substr(from, to - from);
  };
  const auto key_of = [&](std::size_t number) { return between(members[number].key, members[number].value); };

  // For each place, the member whose value goes there.
  constexpr std::size_t kDropped = SIZE_MAX;
  std::vector<std::size_t> shown(members.size());
  std::iota(shown.begin(), shown.end(), 0);
  std::vector<std::size_t> by_key = shown;
  std::ranges::sort(by_key, {}, [&](std::size_t number) { return std::pair(key_of(number), number); });
  for (std::size_t at = by_key.size(); at-- > 1;) {
    if (key_of(by_key[at]) == key_of(by_key[at - 1]))
      shown[by_key[at - 1]] = std::exchange(shown[by_key[at]], kDropped);
  }
  std::erase(shown, kDropped);
  bool is_list = true;
  for (std::size_t place = 0; is_list && place < shown.size(); ++place)
    is_list = key_of(shown[place]) == '"' + std::to_string(place) + "\":";
  if (!is_list && shown.size() == members.size()) {
    text_ += '}';
    return;
  }

  std::string inside;
  for (const std::size_t number : shown) {
    if (!inside.empty()) inside += ',';
    inside += between(is_list ? members[number].value : members[number].key,
                      number + 1 < members.size() ? members[number + 1].key - 1 : text_.size());
  }
  text_.resize(object.start);
  ((text_ += is_list ? '[' : '{') += inside) += is_list ? ']' : '}';
}

std::string CompactWriter::finish() {
  close_down_to(0);
  return std::exchange(text_, {});
}

std::string compact_json(std::string_view text, Dialect dialect) {
  CompactWriter writer;
  walk_jsonc(text, dialect, writer);
  return writer.finish();
}

}  // namespace storhfs
