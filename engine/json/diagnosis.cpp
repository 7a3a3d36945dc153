#include "engine/json/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "engine/json/limits.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

enum class Awaited : std::uint8_t { kValue, kKey, kColon, kComma, kEnd };

struct Spot {
  std::size_t offset;
  Awaited expected;
};

std::size_t skip_space(std::string_view json, std::size_t at) {
  return std::min(json.find_first_not_of(" \t\r\n", at), json.size());
}

bool in_object(const ParseFailure& failure) {
  return failure.open_bracket && failure.json[*failure.open_bracket] == '{';
}

/// The first token that the parser did not accept, and what belonged there.
Spot find_spot(const ParseFailure& failure) {
  const std::size_t at = skip_space(failure.json, failure.good_until);
  const std::string_view rest = failure.json.substr(at);
  const Awaited member = in_object(failure) ? Awaited::kKey : Awaited::kValue;
  switch (failure.after) {
    case After::kKey:
      return rest.starts_with(':') ? Spot{skip_space(failure.json, at + 1), Awaited::kValue}
                                   : Spot{at, Awaited::kColon};
    case After::kValue:
      if (!failure.open_bracket) return {at, Awaited::kEnd};
      return rest.starts_with(',') ? Spot{skip_space(failure.json, at + 1), member}
                                   : Spot{at, Awaited::kComma};
    default:
      return {at, member};
  }
}

std::string not_utf8(char byte) {
  return fmt::format("byte 0x{:02X} is not UTF-8; the file may be Latin-1 or Windows-1252: save it as UTF-8",
                     static_cast<unsigned char>(byte));
}

constexpr std::string_view kCurlyQuote = "curly quote; JSON needs straight double quotes (\")";

bool is_curly_quote(char32_t value) {
  return (value >= 0x2018 && value <= 0x201f) || value == 0xab || value == 0xbb;
}

/// Names text that editors, chat windows and other languages leave in JSON.
std::optional<std::string> foreign_text(std::string_view rest) {
  using Known = std::pair<std::string_view, std::string_view>;
  constexpr std::array<Known, 9> kKnown = {{
      {"```", "Markdown code fence; remove the ``` lines"},
      {"~~~", "Markdown code fence; remove the ~~~ lines"},
      {"'", "single quote; JSON needs double quotes (\")"},
      {"#", "# does not start a comment; use //"},
      {"<<<<<<<", "merge conflict marker"},
      {"\xef\xbb\xbf", "byte-order mark (U+FEFF), which storh cannot read"},
      {"\xff\xfe", "UTF-16 or UTF-32 text; storh reads only UTF-8"},
      {"\xfe\xff", "UTF-16 text; storh reads only UTF-8"},
      {std::string_view("\0", 1),
       "NUL byte; the file may be UTF-16 without a byte-order mark: save it as UTF-8"},
  }};
  for (const auto& [start, meaning] : kKnown) {
    if (rest.starts_with(start)) return std::string(meaning);
  }
  const auto point = first_code_point(rest);
  if (!point) return not_utf8(rest[0]);
  const auto value = static_cast<std::uint32_t>(point->value);
  if (is_curly_quote(value)) return std::string(kCurlyQuote);
  if (value == 0xa0 || value == 0x202f || value == 0x2007) {
    return fmt::format("no-break space (U+{:04X}); use a plain space", value);
  }
  if (value < 0x20 || value == 0x7f || (value >= 0x2000 && value <= 0x200f) || value == 0x2028 ||
      value == 0x2029 || value == 0x2060 || value == 0x3000) {
    return fmt::format("invisible character U+{:04X}; remove it", value);
  }
  return std::nullopt;
}

std::string_view word_at(std::string_view rest) {
  const std::string_view word =
      rest.substr(0, std::min(json_limits::kLongestQuotedWord, rest.find_first_of(" \t\r\n,:[]{}\"")));
  return word.empty() ? rest.substr(0, 1) : word;
}

std::string unexpected(const ParseFailure& failure, Awaited expected, std::string_view rest) {
  const std::string found =
      rest.starts_with('"') ? "a string" : fmt::format("'{}'", printable(word_at(rest)));
  switch (expected) {
    case Awaited::kKey:
      return "expected a key in double quotes, found " + found;
    case Awaited::kColon:
      return "expected ':' after the key, found " + found;
    case Awaited::kComma:
      return fmt::format("expected ',' or '{}', found {}", in_object(failure) ? '}' : ']', found);
    case Awaited::kEnd:
      return "expected the end of the file, found " + found;
    default:
      break;
  }
  if (failure.number_overflow) return fmt::format("the number {} is too large", found);
  if (std::string_view("+-.0123456789").find(rest[0]) != std::string_view::npos) {
    return "malformed number " + found;
  }
  return "expected a value (a string in double quotes, a number, true, false, null, {…} or […]), found " +
         found;
}

ContentError bad_string(const ParseFailure& failure, std::size_t quote) {
  const std::string_view json = failure.json;
  const auto at = [&](std::size_t offset, std::string_view problem) {
    return ContentError(TextPosition::of(failure.text, offset), std::string(problem));
  };
  std::optional<std::size_t> curly;
  std::size_t escape = quote;
  for (std::size_t offset = quote + 1; offset <= failure.stopped_at;) {
    const auto point = first_code_point(json.substr(offset));
    if (!point) return at(offset, not_utf8(json[offset]));
    if (is_curly_quote(point->value)) curly = offset;
    if (point->value == '\n' || point->value == '\r') {
      if (curly) return at(*curly, kCurlyQuote);
      return at(offset, "line break in a string; close the string, or write \\n");
    }
    if (point->value == '\t') return at(offset, "tab in a string; write \\t");
    if (point->value < 0x20) return at(offset, foreign_text(json.substr(offset)).value_or(""));
    if (point->value == '\\') escape = offset++;
    offset += point->size;
  }
  if (json.substr(escape).starts_with("\\u")) {
    return at(escape, "bad \\u escape: it needs four hex digits, and a surrogate needs its other half");
  }
  return at(escape, "unknown escape; write a backslash as \\\\");
}

ContentError ended_early(const ParseFailure& failure, const Spot& spot) {
  const auto place = [&](std::size_t offset) {
    const auto position = TextPosition::of(failure.text, offset);
    return fmt::format("{}:{}", position.line, position.column);
  };
  std::string problem = "the file holds no JSON";
  if (failure.json.substr(spot.offset).starts_with('"')) {
    problem = fmt::format("the file ends inside the string that starts at {}", place(spot.offset));
  } else if (failure.open_bracket) {
    problem = fmt::format("the file ends before the '{}' at {} is closed",
                          failure.json[*failure.open_bracket], place(*failure.open_bracket));
  }
  return {TextPosition::of(failure.text, failure.text.find_last_not_of("\r\n") + 1), problem, true};
}

}  // namespace

ContentError diagnose(const ParseFailure& failure) {
  const Spot spot = find_spot(failure);
  const std::string_view rest = failure.json.substr(spot.offset);
  const bool wanted = spot.expected == Awaited::kValue || spot.expected == Awaited::kKey;
  const bool in_string = wanted && rest.starts_with('"');
  const bool ran_out = failure.stopped_at >= failure.json.size();
  if (rest.empty() ||
      (ran_out && (in_string || (spot.expected == Awaited::kValue && failure.open_bracket)))) {
    return ended_early(failure, spot);
  }
  if (in_string) return bad_string(failure, spot.offset);
  // A slash may yet become a comment, a comma before it a trailing one, and a number may yet grow.
  const bool may_go_on =
      rest == "/" ||
      (rest.starts_with(',') && rest.find_first_not_of(" \t\r\n/", 1) == std::string_view::npos) ||
      (failure.number_overflow && failure.stopped_at + 1 == failure.json.size());
  return {TextPosition::of(failure.text, spot.offset),
          foreign_text(rest).value_or(unexpected(failure, spot.expected, rest)), may_go_on};
}

}  // namespace storhfs
