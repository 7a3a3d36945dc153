#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "engine/json/json_tree.h"

namespace storhfs {

/// Works out a schema that all records satisfy: the types of their fields, and which fields all of them have.
/// Its memory does not grow with the number of records. Not thread-safe.
class SchemaInference {
 public:
  /// Throws ContentError, and has then taken in nothing.
  void add(std::string_view record);
  [[nodiscard]] std::uint64_t records() const { return top_.values; }
  /// Compact.
  [[nodiscard]] std::string schema() const;

 private:
  /// All values that were seen in one place.
  struct Shape {
    std::uint64_t values = 0;
    /// A bit for each type.
    unsigned types = 0;
    /// With `[]` among them.
    std::uint64_t objects = 0;
    std::vector<std::pair<std::string, std::unique_ptr<Shape>>> fields;
    /// The keys are themselves data, such as ids.
    bool has_countless_keys = false;
    std::unique_ptr<Shape> elements;
  };

  void take_in(Shape& shape, JsonValue value, std::size_t depth);
  void take_in_fields(Shape& shape, JsonValue object, std::size_t depth);
  /// Returns false once the schema would grow too large.
  bool take_room(std::size_t bytes);
  static std::string text_of(const Shape& shape);

  Shape top_;
  std::size_t bytes_ = 0;
};

}  // namespace storhfs
