#pragma once

#include <cstdint>

namespace storhfs {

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
