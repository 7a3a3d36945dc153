#include "engine/json/encoding.h"

#include <iconv.h>

#include <bit>
#include <cstdint>
#include <memory>

#include "engine/json/json_error.h"

namespace storhfs {
namespace {

constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";
constexpr std::string_view kLittleEndianMark = "\xff\xfe";
constexpr std::string_view kBigEndianMark = "\xfe\xff";

std::string from_utf16(std::string& bytes, const char* encoding) {
  iconv_t opened = ::iconv_open("UTF-8", encoding);
  if (std::bit_cast<std::intptr_t>(opened) == -1)
    throw ContentError({}, "UTF-16 cannot be converted here; save it as UTF-8");
  const std::unique_ptr<void, int (*)(iconv_t)> converter(opened, ::iconv_close);
  std::string text(bytes.size() / 2 * 3, '\0');
  char* in = &bytes[2];
  char* out = text.data();
  std::size_t in_left = bytes.size() - 2;
  std::size_t out_left = text.size();
  ::iconv(converter.get(), &in, &in_left, &out, &out_left);
  const bool cut_short = errno == EINVAL;
  text.resize(text.size() - out_left);
  if (in_left == 0) return text;
  throw ContentError(
      TextPosition::of(text, text.size()),
      cut_short ? "the file ends inside a UTF-16 character" : "half of a UTF-16 surrogate pair", cut_short);
}

}  // namespace

std::string to_plain_utf8(std::string bytes) {
  if (bytes.starts_with(kUtf8Mark)) return bytes.substr(kUtf8Mark.size());
  if (bytes.starts_with(std::string_view("\xff\xfe\0\0", 4)) ||
      bytes.starts_with(std::string_view("\0\0\xfe\xff", 4))) {
    throw ContentError({}, "UTF-32 text; save it as UTF-8");
  }
  if (bytes.starts_with(kLittleEndianMark)) return from_utf16(bytes, "UTF-16LE");
  if (bytes.starts_with(kBigEndianMark)) return from_utf16(bytes, "UTF-16BE");
  for (const std::string_view mark : {kUtf8Mark, kLittleEndianMark, kBigEndianMark}) {
    if (!bytes.empty() && mark.starts_with(bytes))
      throw ContentError({}, "the file ends inside a byte-order mark", true);
  }
  return bytes;
}

}  // namespace storhfs
