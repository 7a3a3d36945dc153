#include "engine/format/schema/inference.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <array>

#include "engine/format/limits.h"
#include "engine/format/schema/schema.h"
#include "engine/json/number.h"
#include "engine/json/object_fields.h"
#include "engine/json/php_json.h"

namespace storhfs {
namespace {

enum class SeenType : std::uint8_t {
  kObject,
  kArray,
  kString,
  kNumber,
  kInteger,
  kBoolean,
  kNull,
  kEmptyArray
};
constexpr auto kTypeNames = std::to_array<std::string_view>(
    {R"("object")", R"("array")", R"("string")", R"("number")", R"("integer")", R"("boolean")", R"("null")"});

constexpr unsigned bit_of(SeenType type) { return 1U << static_cast<unsigned>(type); }

SeenType seen_type_of(JsonValue value) {
  switch (value.kind()) {
    case JsonKind::kObject:
      return SeenType::kObject;
    case JsonKind::kArray:
      return value.values().empty() ? SeenType::kEmptyArray : SeenType::kArray;
    case JsonKind::kString:
      return SeenType::kString;
    case JsonKind::kNumber:
      return is_spelt_as_integer(value.scalar().value_or(nullptr)) ? SeenType::kInteger : SeenType::kNumber;
    case JsonKind::kBoolean:
      return SeenType::kBoolean;
    default:
      return SeenType::kNull;
  }
}

std::string types_text(unsigned types) {
  constexpr unsigned kContainers = bit_of(SeenType::kObject) | bit_of(SeenType::kArray);
  if ((types & bit_of(SeenType::kEmptyArray)) != 0 && (types & kContainers) == 0) types |= kContainers;
  if ((types & bit_of(SeenType::kNumber)) != 0) types &= ~(bit_of(SeenType::kInteger));
  std::vector<std::string_view> names;
  for (unsigned type = 0; type < kTypeNames.size(); ++type) {
    if ((types & 1U << type) != 0) names.push_back(kTypeNames[type]);
  }
  return names.size() == 1 ? std::string(names.front()) : fmt::format("[{}]", fmt::join(names, ","));
}

/// At most what one shape adds to the indented schema, besides its key.
constexpr std::size_t kBytesOfAShape = 500;

}  // namespace

void SchemaInference::add(std::string_view record) {
  const JsonTree tree(record, Dialect::kStored);
  const JsonTree empty("[]", Dialect::kNew);
  const auto data = tree.root().find("data");
  take_in(top_, data && data->is_container() ? *data : empty.root(), 0);
}

void SchemaInference::take_in(Shape& shape, JsonValue value, std::size_t depth) {
  const SeenType type = seen_type_of(value);
  const bool had_arrays = (shape.types & bit_of(SeenType::kArray)) != 0;
  ++shape.values;
  shape.types |= bit_of(type);
  if (type == SeenType::kObject || type == SeenType::kEmptyArray) ++shape.objects;
  if (depth == format_limits::kDeepestShape) return;
  if (type == SeenType::kObject) take_in_fields(shape, value, depth);
  if (type != SeenType::kArray) return;
  if (!had_arrays && take_room(kBytesOfAShape)) shape.elements = std::make_unique<Shape>();
  if (!shape.elements) return;
  for (const JsonValue element : value.values()) take_in(*shape.elements, element, depth + 1);
}

// Once there is no more room, there never is again. So a shape has seen all values of its place.
bool SchemaInference::take_room(std::size_t bytes) {
  bytes_ += bytes;
  return bytes_ < Schema::kMostBytes;
}

void SchemaInference::take_in_fields(Shape& shape, JsonValue object, std::size_t depth) {
  const ObjectFields fields(object);
  for (const ObjectFields::Field& field : fields.all()) {
    auto known = std::ranges::find(shape.fields, field.key,
                                   [](const auto& each) { return std::string_view(each.first); });
    if (known == shape.fields.end()) {
      shape.has_countless_keys =
          shape.has_countless_keys || shape.fields.size() == format_limits::kMostInferredFields;
      if (shape.has_countless_keys || !take_room(kBytesOfAShape + (2 * quote_json(field.key).size())))
        continue;
      known = shape.fields.emplace(known, field.key, std::make_unique<Shape>());
    }
    take_in(*known->second, field.value, depth + 1);
  }
}

std::string SchemaInference::text_of(const Shape& shape) {
  std::vector<std::string> required;
  std::vector<std::string> properties;
  for (const auto& [key, field] : shape.fields) {
    const bool is_in_all = field->values == shape.objects;
    if (is_in_all) required.push_back(quote_json(key));
    if (is_in_all || !shape.has_countless_keys) properties.push_back(quote_json(key) + ':' + text_of(*field));
  }
  std::string text = R"({"type":)" + types_text(shape.types);
  if (!required.empty()) text += fmt::format(R"(,"required":[{}])", fmt::join(required, ","));
  if (!properties.empty()) text += fmt::format(R"(,"properties":{{{}}})", fmt::join(properties, ","));
  if (shape.elements) text += R"(,"items":)" + text_of(*shape.elements);
  return text + '}';
}

std::string SchemaInference::schema() const {
  return R"({"$schema":"http://json-schema.org/draft-07/schema#",)" +
         (records() == 0 ? R"("type":"object"})" : text_of(top_).substr(1));
}

}  // namespace storhfs
