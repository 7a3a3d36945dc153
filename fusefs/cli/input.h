#pragma once

#include <string>
#include <string_view>

#include "engine/json/encoding.h"
#include "engine/os/caller.h"
#include "engine/util/function_ref.h"
#include "engine/util/unique_fd.h"

namespace storhfs {

/// A file, or standard input for "-".
class Input {
 public:
  explicit Input(const std::string& path);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// 0 if it is not known.
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] std::uint64_t position() const { return position_; }

  // Both throw EINTR if the caller gives up.
  /// Throws EFBIG past `limit` bytes.
  std::string read_all(const Caller& caller, std::uint64_t limit);
  /// Some text as UTF-8, and whether more may follow.
  struct Piece {
    std::string text;
    bool is_last = false;
    /// Why the text ends before the input does.
    std::string problem;
  };
  /// What is there now. The first call does not wait, and the others wait only for the first byte.
  Piece read_text(const Caller& caller);

 private:
  /// Empty at the end.
  std::string read_some(const Caller& caller);

  std::string name_;
  UniqueFd file_;
  std::uint64_t position_ = 0;
  bool has_begun_ = false;
  Utf8Converter converter_;
};

/// Throws EBADMSG, with a command that converts it, if the input begins like a format that is often taken for
/// JSON. `name` is for the message.
void refuse_other_formats(std::string_view name, std::string_view start);

}  // namespace storhfs
