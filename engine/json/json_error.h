#pragma once

#include <cerrno>
#include <string>
#include <string_view>

#include "engine/util/error.h"

namespace storhfs {

struct TextPosition {
  std::size_t line = 1;
  std::size_t column = 1;  ///< In characters.

  static TextPosition of(std::string_view text, std::size_t offset);
  /// The reverse of of().
  [[nodiscard]] std::size_t offset_in(std::string_view text) const;
  /// This position in a piece of text, as a position in a longer text where the piece begins at `start`.
  [[nodiscard]] TextPosition after(TextPosition start) const {
    return {start.line + line - 1, line == 1 ? start.column + column - 1 : column};
  }
};

/// Content that cannot be stored. It reads "LINE:COLUMN: what is wrong"; put the file's name before it.
class ContentError : public Error {
 public:
  /// `unfinished`: more bytes could still put it right.
  ContentError(TextPosition position, const std::string& problem, bool unfinished = false);

  [[nodiscard]] TextPosition position() const { return position_; }
  [[nodiscard]] std::string problem() const;
  [[nodiscard]] bool unfinished() const { return unfinished_; }
  /// The same problem at another place.
  [[nodiscard]] ContentError at(TextPosition position) const;
  /// The same problem, as one that more bytes could put right.
  [[nodiscard]] ContentError for_now() const;

 private:
  TextPosition position_;
  bool unfinished_;
};

/// "FILE:LINE:COLUMN: problem" for a ContentError, else "FILE: problem".
std::string reason_with_file(std::string_view file, const Error& error);

}  // namespace storhfs
