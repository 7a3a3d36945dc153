#include "engine/json/white_space.h"

#include <cstdint>
#include <utility>

#include "engine/json/json_tokens.h"
#include "engine/json/limits.h"

namespace storhfs {
namespace {

class Indenter {
 public:
  void add(const JsonToken& token) {
    if (token.is_comment()) {
      add_comment(token);
      return;
    }
    if (token.closes()) {
      --depth_;
      gap_ = last_.opens() ? Gap::kNone : Gap::kBreak;
    }
    write(token);
    if (token.opens()) ++depth_;
    if (token.opens() || token.text == ",") gap_ = Gap::kBreak;
    if (token.text == ":") gap_ = Gap::kSpace;
  }

  [[nodiscard]] std::size_t size() const { return text_.size(); }
  std::string finish() { return std::move(text_ += '\n'); }

 private:
  /// What goes before the next token.
  enum class Gap : std::uint8_t { kNone, kSpace, kBreak };

  /// A comment stays on its own line, or behind what it followed.
  void add_comment(const JsonToken& comment) {
    const bool has_own_line = comment.starts_line || text_.empty();
    const Gap owed = std::exchange(gap_, has_own_line ? Gap::kBreak : Gap::kSpace);
    write(comment);
    gap_ = has_own_line || comment.text.starts_with("//") ? Gap::kBreak : owed;
  }

  void write(const JsonToken& token) {
    if (gap_ == Gap::kBreak && !text_.empty()) (text_ += '\n').append(2 * depth_, ' ');
    if (gap_ == Gap::kSpace) text_ += ' ';
    text_ += token.text;
    gap_ = Gap::kNone;
    last_ = token;
  }

  std::string text_;
  std::size_t depth_ = 0;
  Gap gap_ = Gap::kNone;
  JsonToken last_;
};

}  // namespace

std::optional<std::string> indented(std::string_view text) {
  Indenter indenter;
  JsonTokens tokens(text);
  for (JsonToken token = tokens.next(); !token.text.empty(); token = tokens.next()) {
    indenter.add(token);
    if (indenter.size() >= json_limits::kLargestIndented) return std::nullopt;
  }
  return indenter.finish();
}

std::string without_white_space(std::string_view text) {
  std::string line;
  JsonTokens tokens(text);
  for (JsonToken token = tokens.next(); !token.text.empty(); token = tokens.next()) line += token.text;
  return line;
}

std::string on_one_line(std::string_view text, Dialect dialect) {
  return without_white_space(to_strict_json(text, dialect));
}

bool has_comments(std::string_view text) {
  JsonTokens tokens(text);
  JsonToken token = tokens.next();
  while (!token.text.empty() && !token.is_comment()) token = tokens.next();
  return token.is_comment();
}

bool same_but_for_white_space(std::string_view left, std::string_view right) {
  JsonTokens left_tokens(left);
  JsonTokens right_tokens(right);
  while (true) {
    const std::string_view token = left_tokens.next().text;
    if (token != right_tokens.next().text) return false;
    if (token.empty()) return true;
  }
}

}  // namespace storhfs
