#pragma once

#include <string>
#include "engine/bulk/import/row_splitter.h"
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
  /// As UTF-8. Throws ContentError for text that cannot be converted, and for a row past `limit` bytes.
  void for_each_row(const Caller& caller, std::uint64_t limit, RowSplitter::Visitor visit);

 private:
  /// Empty at the end.
  std::string read_some(const Caller& caller);

  std::string name_;
  UniqueFd file_;
  std::uint64_t position_ = 0;
};

}  // namespace storhfs
