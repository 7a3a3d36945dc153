#include "engine/json/json_tokens.h"

#include <algorithm>

namespace storhfs {

std::size_t end_of_string(std::string_view text, std::size_t quote) {
  for (std::size_t at = quote; (at = text.find('"', at + 1)) != std::string_view::npos;) {
    const std::size_t backslashes = at - 1 - text.find_last_not_of('\\', at - 1);
    if (backslashes % 2 == 0) return at + 1;
  }
  return text.size();
}

std::size_t end_of_comment(std::string_view text, std::size_t at) {
  const std::string_view opener = text.substr(at, 2);
  if (opener == "//") return std::min(text.find_first_of("\r\n", at), text.size());
  if (opener != "/*") return at;
  const auto close = text.find("*/", at + 2);
  return close == std::string_view::npos ? text.size() : close + 2;
}

std::size_t find_comma(std::string_view gap) {
  for (std::size_t at = gap.find_first_of(",/"); at != std::string_view::npos;
       at = gap.find_first_of(",/", at)) {
    if (gap[at] == ',') return at;
    const bool is_block = gap.substr(at).starts_with("/*");
    const std::size_t end = is_block ? gap.find("*/", at + 2) : gap.find_first_of("\r\n", at);
    if (end == std::string_view::npos) break;
    at = end + (is_block ? 2 : 1);
  }
  return std::string_view::npos;
}

JsonToken JsonTokens::take() {
  // storh allows the last two around a document.
  constexpr std::string_view kSpace(" \t\r\n\v\0", 6);
  constexpr std::string_view kEndsOfWords("{}[],:/\" \t\r\n\v\0", 14);
  const std::string_view gap = rest_.substr(0, rest_.find_first_not_of(kSpace));
  rest_.remove_prefix(gap.size());
  std::size_t size = rest_.starts_with('"') ? end_of_string(rest_, 0) : end_of_comment(rest_, 0);
  if (size == 0) size = std::max<std::size_t>(rest_.find_first_of(kEndsOfWords), 1);
  const std::string_view token = rest_.substr(0, size);
  rest_.remove_prefix(token.size());
  return {token.substr(0, token.find_last_not_of(kSpace) + 1),
          gap.find_first_of("\r\n") != std::string_view::npos};
}

JsonToken JsonTokens::next() {
  const JsonToken token = take();
  if (token.text != ",") return token;
  JsonTokens ahead = *this;
  JsonToken following = ahead.take();
  while (following.is_comment()) following = ahead.take();
  return following.closes() ? take() : token;
}

bool JsonScanner::is_code(char byte) {
  switch (token_) {
    case Token::kString:
      if (byte == '\\') token_ = Token::kEscape;
      if (byte == '"') token_ = Token::kNone;
      return false;
    case Token::kEscape:
      token_ = Token::kString;
      return false;
    case Token::kLineComment:
      if (byte == '\n' || byte == '\r') token_ = Token::kNone;
      return token_ == Token::kNone;
    case Token::kBlockComment:
    case Token::kStar:
      if (token_ == Token::kStar && byte == '/') {
        token_ = Token::kNone;
      } else {
        token_ = byte == '*' ? Token::kStar : Token::kBlockComment;
      }
      return false;
    case Token::kSlash:
      if (byte == '/' || byte == '*') {
        token_ = byte == '/' ? Token::kLineComment : Token::kBlockComment;
        return false;
      }
      [[fallthrough]];
    default:
      token_ = Token::kNone;
      if (byte == '"') token_ = Token::kString;
      if (byte == '/') token_ = Token::kSlash;
      return byte != '/';
  }
}

}  // namespace storhfs
