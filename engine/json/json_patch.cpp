#include "engine/json/json_patch.h"

#include <fmt/format.h>
#include <algorithm>
#include <cerrno>
#include <ranges>

#include "engine/json/json_tokens.h"
#include "engine/json/php_json.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

/// A container's members, from key to value, or its elements.
std::vector<TextSpan> entries_of(JsonValue container) {
  std::vector<TextSpan> entries;
  for (const JsonMember& member : container.members())
    entries.push_back({member.key_span.begin, member.value.span().end});
  if (container.is_object()) return entries;
  for (const JsonValue element : container.values()) entries.push_back(element.span());
  return entries;
}

std::string with_span_replaced(std::string_view text, TextSpan span, std::string_view piece) {
  return fmt::format("{}{}{}", text.substr(0, span.begin), piece, text.substr(span.end));
}

/// The white space that ends at `offset`.
std::string_view space_before(std::string_view text, std::size_t offset) {
  return TextSpan{text.find_last_not_of(" \t\r\n", offset - 1) + 1, offset}.in(text);
}

std::string member_text(std::span<const std::string> path, std::string_view json) {
  std::string opening = quote_json(path.front()) + ':';
  for (const std::string& key : path.subspan(1)) opening += '{' + quote_json(key) + ':';
  return fmt::format("{}{}{}", opening, json, std::string(path.size() - 1, '}'));
}

std::string nested_value(std::span<const std::string> path, std::string_view json) {
  return path.empty() ? std::string(json) : '{' + member_text(path, json) + '}';
}

/// The new entry is indented like the last one.
std::string with_entry_added(std::string_view text, JsonValue container, std::string_view entry) {
  const std::vector<TextSpan> entries = entries_of(container);
  const std::size_t close = container.span().end - 1;
  if (entries.empty()) {
    const std::size_t inside = container.span().begin + 1;
    return with_span_replaced(text, {inside, inside}, entry);
  }
  const TextSpan last = entries.back();
  const std::string_view indent = space_before(text, last.begin);
  const std::string_view gap = TextSpan{last.end, close}.in(text);
  if (gap.find('/') == std::string_view::npos)
    return with_span_replaced(text, {last.end, last.end}, fmt::format(",{}{}", indent, entry));
  // A comment stays with the entry that it follows.
  const std::size_t end = close - space_before(text, close).size();
  const bool has_break = indent.find('\n') != std::string_view::npos;
  return with_span_replaced(text, {last.end, end},
                            fmt::format("{}{}{}{}", find_comma(gap) == std::string_view::npos ? "," : "",
                                        TextSpan{last.end, end}.in(text), has_break ? indent : "\n", entry));
}

/// The entry goes with one comma, and with its indentation. Comments stay.
void erase_entry(std::string& text, std::span<const TextSpan> entries, std::size_t number,
                 std::size_t close) {
  const TextSpan entry = entries[number];
  const TextSpan after{entry.end, number + 1 < entries.size() ? entries[number + 1].begin : close};
  const TextSpan before{number > 0 ? entries[number - 1].end : entry.begin, entry.begin};
  const std::size_t comma_after = find_comma(after.in(text));
  const std::size_t comma_before = find_comma(before.in(text));
  // A line comment before the entry needs the line break that follows it.
  const bool next_has_own_line = after.in(text).find('\n') < after.in(text).find('/');
  const std::size_t indent = next_has_own_line ? space_before(text, entry.begin).size() : 0;
  if (comma_after != std::string_view::npos) text.erase(after.begin + comma_after, 1);
  text.erase(entry.begin - indent, entry.end - entry.begin + indent);
  if (comma_after == std::string_view::npos && comma_before != std::string_view::npos)
    text.erase(before.begin + comma_before, 1);
}

/// Of several members at `path` only the last counts. Each earlier one goes with the comma after it.
std::string without_repeats(std::string_view text, const JsonPath& path) {
  const JsonTree tree(text, Dialect::kStored, path.size());
  const auto parent = value_at(tree.root(), std::span(path).first(path.size() - 1));
  if (!parent) return std::string(text);
  std::string kept;
  std::size_t copied = 0;
  std::optional<TextSpan> earlier;
  for (const JsonMember& member : parent->members()) {
    if (member.key != path.back()) continue;
    if (earlier) {
      const std::size_t comma = find_comma(TextSpan{earlier->end, member.key_span.begin}.in(text));
      kept += TextSpan{copied, earlier->begin}.in(text);
      kept += text.substr(earlier->end, comma);
      copied = earlier->end + comma + 1;
    }
    earlier = TextSpan{member.key_span.begin, member.value.span().end};
  }
  return kept += text.substr(copied);
}

}  // namespace

std::string with_value(std::string_view text, const JsonPath& path, std::string_view json) {
  const JsonTree tree(text, Dialect::kStored, path.size());
  JsonValue value = tree.root();
  std::span<const std::string> rest = path;
  for (; !rest.empty(); rest = rest.subspan(1)) {
    const auto child = child_of(value, rest.front());
    if (!child) break;
    value = *child;
  }
  if (rest.empty() || value.kind() == JsonKind::kNull)
    return with_span_replaced(text, value.span(), nested_value(rest, json));
  if (value.is_object()) return with_entry_added(text, value, member_text(rest, json));
  const std::size_t size = entries_of(value).size();
  if (value.is_array() && index_named(rest.front()) == size)
    return with_entry_added(text, value, nested_value(rest.subspan(1), json));
  if (value.is_array() && size == 0 && !index_named(rest.front()))
    return with_span_replaced(text, value.span(), nested_value(rest, json));
  throw Error(EBADMSG, fmt::format("cannot put {} into {}", shortened(quote_json(rest.front())),
                                   value.is_array() ? "an array of " + counted(size, "element")
                                                    : shortened(value.span().in(text), 40)));
}

std::string without_value(std::string_view text, const JsonPath& path) {
  std::string patched = without_repeats(text, path);
  const JsonTree tree(patched, Dialect::kStored, path.size());
  const auto parent = value_at(tree.root(), std::span(path).first(path.size() - 1));
  const auto doomed = parent ? child_of(*parent, path.back()) : std::nullopt;
  if (!parent || !doomed) return patched;
  const std::vector<TextSpan> entries = entries_of(*parent);
  const auto found = std::ranges::find(entries, doomed->span().end, &TextSpan::end);
  erase_entry(patched, entries, static_cast<std::size_t>(found - entries.begin()), parent->span().end - 1);
  return patched;
}

}  // namespace storhfs
