#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace storhfs {

/// Where the string that opens at `quote` ends.
std::size_t end_of_string(std::string_view text, std::size_t quote);
/// Where the comment at `at` ends; `at` itself if there is none.
std::size_t end_of_comment(std::string_view text, std::size_t at);

/// In text that has only white space, comments and perhaps a comma. npos if there is none.
std::size_t find_comma(std::string_view gap);

struct JsonToken {
  /// As it is spelt. Empty at the end of the text.
  std::string_view text;
  /// Whether a line break comes between the last token and this one.
  bool starts_line = false;

  [[nodiscard]] bool is_comment() const { return text.starts_with('/'); }
  [[nodiscard]] bool opens() const { return text == "{" || text == "["; }
  [[nodiscard]] bool closes() const { return text == "}" || text == "]"; }
};

/// The tokens of valid JSONC, with its comments and without its trailing commas.
class JsonTokens {
 public:
  explicit JsonTokens(std::string_view text) : rest_(text) {}

  JsonToken next();

 private:
  JsonToken take();

  std::string_view rest_;
};

/// Follows strings and comments through JSONC that arrives a byte at a time.
class JsonScanner {
 public:
  /// Whether the byte is outside strings and comments. The quote that opens a string is.
  bool is_code(char byte);

  [[nodiscard]] bool is_in_string() const { return token_ == Token::kString; }
  [[nodiscard]] bool is_after_slash() const { return token_ == Token::kSlash; }
  [[nodiscard]] bool is_in_block_comment() const {
    return token_ == Token::kBlockComment || token_ == Token::kStar;
  }

 private:
  enum class Token : std::uint8_t { kNone, kString, kEscape, kSlash, kLineComment, kBlockComment, kStar };

  Token token_ = Token::kNone;
};

}  // namespace storhfs
