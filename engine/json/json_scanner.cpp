#include "engine/json/json_scanner.h"

namespace storhfs {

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
