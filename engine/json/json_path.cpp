#include "engine/json/json_path.h"

#include "engine/util/text.h"

namespace storhfs {

std::optional<std::size_t> index_named(std::string_view step) {
  return step.size() > 1 && step.front() == '0' ? std::nullopt : parse_number<std::size_t>(step);
}

std::optional<JsonValue> child_of(JsonValue parent, std::string_view step) {
  if (!parent.is_array()) return parent.find(step);
  auto left = index_named(step);
  if (!left) return std::nullopt;
  for (const JsonValue element : parent.values()) {
    if ((*left)-- == 0) return element;
  }
  return std::nullopt;
}

std::optional<JsonValue> value_at(JsonValue top, std::span<const std::string> path) {
  if (path.empty()) return top;
  const auto child = child_of(top, path.front());
  return child ? value_at(*child, path.subspan(1)) : std::nullopt;
}

JsonPath path_named(std::optional<JsonValue> top, std::string_view name) {
  JsonPath path;
  for (std::size_t dot = name.find('.'); dot != std::string_view::npos && !(top && top->find(name));
       dot = name.find('.')) {
    path.emplace_back(name.substr(0, dot));
    name.remove_prefix(dot + 1);
    if (top) top = child_of(*top, path.back());
  }
  path.emplace_back(name);
  return path;
}

JsonPlace JsonPlace::of(JsonValue top, std::size_t offset) {
  const auto has_it = [&](TextSpan span) { return span.begin <= offset && offset < span.end; };
  const auto inside = [&](std::string step, JsonValue child) {
    JsonPlace place = of(child, offset);
    place.path.insert(place.path.begin(), std::move(step));
    return place;
  };
  for (const JsonMember& member : top.members()) {
    if (has_it(member.key_span)) return {{std::string(member.key)}, Part::kKey};
    if (has_it(member.value.span())) return inside(std::string(member.key), member.value);
  }
  if (!top.is_array()) return {};
  for (std::size_t index = 0; const JsonValue element : top.values()) {
    if (has_it(element.span())) return inside(std::to_string(index), element);
    ++index;
  }
  return {};
}

std::size_t JsonPlace::offset_in(JsonValue top) const {
  for (const std::string& step : path) {
    const auto child = child_of(top, step);
    if (!child) break;
    if (part == Part::kKey && &step == &path.back()) {
      for (const JsonMember& member : top.members()) {
        if (member.value.span() == child->span()) return member.key_span.begin;
      }
    }
    top = *child;
  }
  return top.span().begin;
}

}  // namespace storhfs
