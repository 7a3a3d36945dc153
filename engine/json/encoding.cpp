#include "engine/json/encoding.h"

#include <iconv.h>

#include <bit>
#include <cstdint>
#include <memory>

#include <utility>
#include "engine/json/json_error.h"

namespace storhfs {
namespace {

constexpr std::string_view kLittleEndianMark = "\xff\xfe";
constexpr std::string_view kBigEndianMark = "\xfe\xff";

}  // namespace

void Utf8Converter::read_mark() {
  started_ = true;
  if (rest_.starts_with(kUtf8Mark)) {
    rest_.erase(0, kUtf8Mark.size());
  } else if (rest_.starts_with(std::string_view("\xff\xfe\0\0", 4)) ||
             rest_.starts_with(std::string_view("\0\0\xfe\xff", 4))) {
    problem_ = "UTF-32 text; save it as UTF-8";
  } else if (rest_.starts_with(kLittleEndianMark) || rest_.starts_with(kBigEndianMark)) {
    iconv_t opened = ::iconv_open("UTF-8", rest_.starts_with(kBigEndianMark) ? "UTF-16BE" : "UTF-16LE");
    if (std::bit_cast<std::intptr_t>(opened) == -1) {
      problem_ = "UTF-16 cannot be converted here; save it as UTF-8";
    } else {
      utf16_ = {opened, ::iconv_close};
    }
    rest_.erase(0, kBigEndianMark.size());
  } else if (!rest_.empty() && (kUtf8Mark.starts_with(rest_) || kLittleEndianMark.starts_with(rest_) ||
                                kBigEndianMark.starts_with(rest_))) {
    problem_ = "the file ends inside a byte-order mark";
    cut_short_ = true;
  }
}

std::string Utf8Converter::from_utf16(bool is_last) {
  std::string text(rest_.size() / 2 * 3, '\0');
  char* in = rest_.data();
  char* out = text.data();
  std::size_t in_left = rest_.size();
  std::size_t out_left = text.size();
  ::iconv(utf16_.get(), &in, &in_left, &out, &out_left);
  cut_short_ = errno == EINVAL;
  if (in_left > 0 && (is_last || !cut_short_))
    problem_ = cut_short_ ? "the file ends inside a UTF-16 character" : "half of a UTF-16 surrogate pair";
  rest_.erase(0, rest_.size() - in_left);
  text.resize(text.size() - out_left);
  return text;
}

std::string Utf8Converter::convert(std::string_view piece, bool is_last) {
  constexpr std::size_t kLongestMark = 4;
  rest_ += piece;
  if (!started_ && (is_last || rest_.size() >= kLongestMark)) read_mark();
  if (!started_ || !problem_.empty()) return {};
  return utf16_ ? from_utf16(is_last) : std::exchange(rest_, {});
}

std::string to_plain_utf8(std::string_view bytes) {
  Utf8Converter converter;
  std::string text = converter.convert(bytes, true);
  if (converter.problem().empty()) return text;
  throw ContentError(TextPosition::of(text, text.size()), converter.problem(), converter.cut_short());
}

}  // namespace storhfs
