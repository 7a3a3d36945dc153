#pragma once

#include <string>
#include <string_view>
#include <vector>
#include "engine/json/jsonc.h"

namespace storhfs {

/// Writes what it visits as storh would write it after reading it: no space, keys in their order, the last
/// of two equal keys in the place of the first, and an object with no keys, or the keys 0, 1, …, as an array.
class CompactWriter final : public JsonVisitor {
 public:
  /// What becomes of a LongNumber.
  enum class Precision : std::uint8_t { kExact, kAsPhp };

  explicit CompactWriter(Precision precision = Precision::kExact) : precision_(precision) {}

  /// Depths are counted from the value that is to be written.
  void key(std::size_t depth, std::string& name, std::size_t offset) override;
  void scalar(std::size_t depth, Scalar&& value, std::size_t offset) override;
  void container(std::size_t depth, bool is_object, std::size_t offset) override;

  /// Returns the text, and is then ready for another value.
  std::string finish();

 private:
  struct Member {
    std::size_t key;
    std::size_t value;
  };
  struct Open {
    std::size_t start;
    bool is_object;
    std::vector<Member> members;
  };

  void start_value(std::size_t depth);
  void close_down_to(std::size_t depth);
  void close_object(const Open& object);

  Precision precision_;
  std::string text_;
  std::vector<Open> open_;
};

/// Throws ContentError.
std::string compact_json(std::string_view text, Dialect dialect);

}  // namespace storhfs
