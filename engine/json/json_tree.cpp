#include "engine/json/json_tree.h"

namespace storhfs {

JsonKind JsonValue::kind() const {
  const auto& content = tree_->nodes_[index_].content;
  if (const auto* container = std::get_if<JsonTree::Container>(&content))
    return container->is_object ? JsonKind::kObject : JsonKind::kArray;
  if (std::holds_alternative<JsonTree::Text>(content)) return JsonKind::kString;
  if (std::holds_alternative<bool>(content)) return JsonKind::kBoolean;
  if (std::holds_alternative<std::nullptr_t>(content)) return JsonKind::kNull;
  return std::holds_alternative<std::monostate>(content) ? JsonKind::kMissing : JsonKind::kNumber;
}

TextSpan JsonValue::span() const {
  const JsonTree::Node& node = tree_->nodes_[index_];
  return {node.begin, node.end};
}

std::optional<Scalar> JsonValue::scalar() const {
  if (const auto text = string()) return std::string(*text);
  const auto& content = tree_->nodes_[index_].content;
  if (const auto* integer = std::get_if<std::int64_t>(&content)) return *integer;
  if (const auto* number = std::get_if<double>(&content)) return *number;
  if (const auto* digits = std::get_if<JsonTree::Digits>(&content))
    return LongNumber{tree_->strings_.substr(digits->spelling.start, digits->spelling.size)};
  if (const auto* truth = std::get_if<bool>(&content)) return *truth;
  if (std::holds_alternative<std::nullptr_t>(content)) return nullptr;
  return std::nullopt;
}

std::optional<std::string_view> JsonValue::string() const {
  const auto* text = std::get_if<JsonTree::Text>(&tree_->nodes_[index_].content);
  if (text == nullptr) return std::nullopt;
  return std::string_view(tree_->strings_).substr(text->start, text->size);
}

bool JsonValue::is_folded() const {
  const auto* container = std::get_if<JsonTree::Container>(&tree_->nodes_[index_].content);
  return container != nullptr && container->is_folded;
}

std::size_t JsonValue::after() const {
  const auto* container = std::get_if<JsonTree::Container>(&tree_->nodes_[index_].content);
  return container != nullptr ? container->after : index_ + 1;
}

JsonChildren<JsonValue> JsonValue::values() const { return JsonChildren<JsonValue>(*this); }

JsonChildren<JsonMember> JsonValue::members() const {
  return is_object() ? JsonChildren<JsonMember>(*this) : JsonChildren<JsonMember>();
}

std::optional<JsonValue> JsonValue::find(std::string_view key) const {
  std::optional<JsonValue> found;
  for (const JsonMember& member : members()) {
    if (member.key == key) found = member.value;
  }
  return found;
}

JsonTree::JsonTree(std::string_view text, Dialect dialect, std::size_t depth)
    : JsonTree(Lenient(), text, dialect, depth) {
  require_no_error();
}

JsonTree JsonTree::up_to_error(std::string_view text, Dialect dialect, std::size_t depth) {
  return {Lenient(), text, dialect, depth};
}

void JsonTree::require_no_error() const {
  if (error_) std::rethrow_exception(error_);
}

}  // namespace storhfs
