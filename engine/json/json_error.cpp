#include "engine/json/json_error.h"

#include <fmt/format.h>

namespace storhfs {

TextPosition TextPosition::of(std::string_view text, std::size_t offset) {
  TextPosition position;
  char previous = '\0';
  for (const char byte : text.substr(0, offset)) {
    if (byte == '\r' || byte == '\n') {
      if (byte == '\r' || previous != '\r') ++position.line;
      position.column = 1;
    } else if ((static_cast<unsigned char>(byte) & 0xc0U) != 0x80U) {
      ++position.column;
    }
    previous = byte;
  }
  return position;
}

std::size_t TextPosition::offset_in(std::string_view text) const {
  std::size_t at = 0;
  for (std::size_t passed = 1; passed < line; ++passed) {
    at = text.find_first_of("\r\n", at);
    if (at == std::string_view::npos) return text.size();
    at += text.substr(at).starts_with("\r\n") ? 2 : 1;
  }
  for (std::size_t passed = 0; at < text.size(); ++at) {
    if ((static_cast<unsigned char>(text[at]) & 0xc0U) != 0x80U && ++passed == column) break;
  }
  return at;
}

ContentError ContentError::at(TextPosition position) const {
  ContentError moved(position, problem(), unfinished_);
  if (quotation() != nullptr) moved.quote(*quotation());
  return moved;
}

ContentError ContentError::for_now() const {
  ContentError copy = *this;
  copy.unfinished_ = true;
  return copy;
}

ContentError::ContentError(TextPosition position, const std::string& problem, bool unfinished)
    : Error(EBADMSG, fmt::format("{}:{}: {}", position.line, position.column, problem)),
      position_(position),
      unfinished_(unfinished) {}

std::string reason_with_file(std::string_view file, const Error& error) {
  return fmt::format("{}:{}{}", file, dynamic_cast<const ContentError*>(&error) != nullptr ? "" : " ",
                     error.what());
}

std::string ContentError::problem() const {
  const std::string_view whole = what();
  return std::string(whole.substr(whole.find(' ') + 1));
}

}  // namespace storhfs
