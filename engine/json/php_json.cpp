#include "engine/json/php_json.h"

#include <fmt/core.h>

namespace storhfs {

std::string quote_json(std::string_view text) {
  constexpr std::string_view kSpecial = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  std::string quoted = "\"";
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at];
    if (const auto special = kSpecial.find(byte); special != std::string_view::npos) {
      quoted += {'\\', kLetters[special]};
    } else if (static_cast<unsigned char>(byte) < 0x20) {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(byte));
    } else if (const auto next = text.substr(at, 3); next == "\u2028" || next == "\u2029") {
      quoted += next == "\u2028" ? "\\u2028" : "\\u2029";
      at += 2;
    } else {
      quoted += byte;
    }
  }
  return quoted += '"';
}

}  // namespace storhfs
