#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "engine/json/json_error.h"
#include "engine/json/json_tokens.h"
#include "engine/util/function_ref.h"

namespace storhfs {

/// Cuts a stream of text into rows: JSON values one after the other, or the elements of an array. A row may
/// have several lines. It only finds where rows end, and leaves the rest to their parser.
class RowSplitter {
 public:
  /// Gets each row, with the position of its first character.
  using Visitor = FunctionRef<void(TextPosition start, std::string_view row)>;

  explicit RowSplitter(std::uint64_t most_bytes) : most_bytes_(most_bytes) {}

  // Both throw ContentError.
  void add(std::string_view text, Visitor visit);
  void finish(Visitor visit);

  /// Of the next character.
  [[nodiscard]] TextPosition position() const { return position_; }

 private:
  /// What the rows are in.
  enum class Frame : std::uint8_t { kUnknown, kSequence, kArray, kArrayAfterRow, kAfterArray };

  bool is_code(char byte);
  void take_between_rows(char byte);
  void take_in_row(char byte, bool in_code, Visitor visit);
  void end_row(Visitor visit);
  void advance(char byte);

  std::uint64_t most_bytes_;
  TextPosition position_;
  char previous_ = '\0';
  JsonScanner scanner_;
  Frame frame_ = Frame::kUnknown;
  TextPosition array_start_;

  std::string row_;
  TextPosition row_start_;
  std::size_t depth_ = 0;
  /// The row's last byte of code that is no white space.
  char last_code_ = '\0';
};

}  // namespace storhfs
