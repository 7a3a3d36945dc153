#pragma once

#include <optional>
#include <vector>

#include "engine/format/record_id.h"
#include "engine/json/scalar.h"
#include "engine/os/directory.h"
#include "engine/os/lines.h"

namespace storhfs {

/// The files of one range index, relative to entries/.
struct RangeFiles {
  explicit RangeFiles(const std::string& field);

  std::string base;
  std::string checkpoints;
  std::string delta;
};

/// A line of a range index.
struct RangeLine {
  std::string key;
  Scalar value;
  /// What storh adds up when it counts, rather than look at the ids.
  std::int64_t count = 0;
  std::vector<RecordId> added;
  std::vector<RecordId> removed;

  static RangeLine adding(const Scalar& value, const RecordId& id, std::int64_t count = 1);
  static RangeLine removing(const Scalar& value, const RecordId& id, std::int64_t count = -1);
  /// `line` comes without its newline.
  static std::optional<RangeLine> parse(std::string_view line);
  [[nodiscard]] std::string text() const;
};

/// Nearly every line adds one id, and has a number or a string that needs no parser. It points into the line.
struct PlainRangeLine {
  std::string_view key;
  Scalar value;
  std::string_view id;

  /// Empty for any other line.
  static std::optional<PlainRangeLine> parse(std::string_view line);
  /// Empty if the key or the id is none.
  [[nodiscard]] std::optional<RangeLine> whole() const;
};

/// Visits the lines of the base and then of the delta, in the order in which they apply.
void for_each_range_line(const Directory& root, const std::string& entries, const std::string& field,
                         FunctionRef<void(std::string_view)> visit);

/// The text of the checkpoints for a base, which is made line by line.
class RangeCheckpoints {
 public:
  /// `size` counts the newline.
  void add_line(std::string_view key, std::size_t size);
  [[nodiscard]] std::string text() const;

 private:
  static constexpr std::size_t kStride = 256;

  std::string items_;
  std::size_t lines_ = 0;
  std::uint64_t offset_ = 0;
};

}  // namespace storhfs
