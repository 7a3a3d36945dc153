#pragma once

#include <memory>
#include <string>
#include "engine/util/pinned.h"

namespace storhfs {

inline constexpr std::string_view kUtf8Mark = "\xef\xbb\xbf";

/// Drops a UTF-8 byte-order mark and converts UTF-16 that has one, since storh reads neither. Anything else
/// is returned as it is. Throws ContentError.
std::string to_plain_utf8(std::string_view bytes);

/// The same for text that comes in pieces.
class Utf8Converter : Pinned {
 public:
  /// What it can tell so far. After bad input, what came before it; problem() then says why.
  std::string convert(std::string_view piece, bool is_last);
  /// Empty while there is none.
  [[nodiscard]] const std::string& problem() const { return problem_; }
  /// Whether more bytes could have put it right.
  [[nodiscard]] bool cut_short() const { return cut_short_; }

 private:
  void read_mark();
  std::string from_utf16(bool is_last);

  bool started_ = false;
  std::string rest_;
  std::unique_ptr<void, int (*)(void*)> utf16_{nullptr, nullptr};
  std::string problem_;
  bool cut_short_ = false;
};

}  // namespace storhfs
