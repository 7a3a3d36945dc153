#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace storhfs {

/// The members of a log's or a queue's line.
struct Envelope {
  std::string op;
  std::string id;
  /// Part of the line; kEmptyData unless it is an object or an array.
  std::string_view data;
  std::optional<std::int64_t> time;
  bool done = false;

  /// Empty unless `json` is strictly JSON, and an object with strings as "op" and "id".
  static std::optional<Envelope> parse(std::string_view json, std::string_view data_key);
};

}  // namespace storhfs
