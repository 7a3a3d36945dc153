#include "fusefs/holds/field_values.h"

#include <algorithm>
#include <bit>

#include "engine/json/json_error.h"
#include "engine/json/object_fields.h"
#include "engine/util/hash.h"

namespace storhfs {
namespace {

std::uint64_t digest_of_path(const FieldPath& path) {
  std::uint64_t digest = 1;
  for (const std::string& key : path) digest = strong_hash(key, digest);
  return digest;
}

std::uint64_t digest_of_number(std::uint64_t number, std::uint64_t seed) {
  return strong_hash(std::as_bytes(std::span(&number, 1)), seed);
}

/// Whether `matches` holds for the digests of the path and the value of any part.
bool any_part(std::uint64_t path, FieldState value, FunctionRef<bool(std::uint64_t, std::uint64_t)> matches) {
  if (!value || value->members().empty()) return matches(path, digest_of(value));
  return std::ranges::any_of(value->members(), [&](const JsonMember& member) {
    return any_part(strong_hash(member.key, path), member.value, matches);
  });
}

FieldState value_in(const ObjectFields& fields, std::string_view key) {
  const ObjectFields::Field* field = fields.find(key);
  return field != nullptr ? FieldState(field->value) : std::nullopt;
}

void visit_differences(const Difference& here, FunctionRef<void(const Difference&)> visit) {
  if (!here.before || !here.after || !has_fields(*here.before) || !has_fields(*here.after)) {
    if (!same_state(here.before, here.after)) visit(here);
    return;
  }
  const ObjectFields before(*here.before);
  const ObjectFields after(*here.after);
  std::vector<ObjectFields> others;
  const auto descend = [&](std::string_view key) {
    Difference inner{here.path, value_in(before, key), value_in(after, key)};
    if (!(inner.before && inner.before->is_object()) && same_state(inner.before, inner.after)) return;
    inner.path.emplace_back(key);
    for (const FieldState& other : std::span(here.others).subspan(others.size()))
      others.push_back(other && other->is_object() ? ObjectFields(*other) : ObjectFields());
    for (const ObjectFields& other : others) inner.others.push_back(value_in(other, key));
    visit_differences(inner, visit);
  };
  for (const ObjectFields::Field& field : before.all()) descend(field.key);
  for (const ObjectFields::Field& field : after.all()) {
    if (before.find(field.key) == nullptr) descend(field.key);
  }
}

}  // namespace

bool same_state(FieldState left, FieldState right, Numbers numbers) {
  return left && right ? same_json(*left, *right, numbers) : !left && !right;
}

std::uint64_t digest_of(FieldState value) {
  if (!value) return 0;
  auto digest = static_cast<std::uint64_t>(has_fields(*value) ? JsonKind::kObject : value->kind());
  if (has_fields(*value)) {
    const ObjectFields fields(*value);
    // A sum, since the order of keys does not count.
    for (const ObjectFields::Field& field : fields.all())
      digest += strong_hash(field.key, digest_of(field.value));
    return digest;
  }
  if (const auto text = value->string()) return strong_hash(*text, digest);
  if (value->is_array()) {
    for (const JsonValue element : value->values()) digest = digest_of_number(digest_of(element), digest);
    return digest;
  }
  const Scalar scalar = value->scalar().value_or(nullptr);
  const double number = number_in(scalar).value_or(scalar == Scalar(true) ? 1 : 0);
  if (is_number(scalar) && std::is_neq(compare_numbers(scalar, number)))
    digest = strong_hash(canonical_number(scalar), digest);
  return digest_of_number(std::bit_cast<std::uint64_t>(number + 0.0), digest);  // The sum makes -0 a 0.
}

bool FieldValues::has_digest(std::uint64_t field, std::uint64_t digest) const {
  const auto found = digests.find(field);
  return found != digests.end() && found->second == digest;
}

bool FieldValues::has(const FieldPath& path, FieldState value) const {
  return !digests.empty() &&
         !any_part(digest_of_path(path), value,
                   [&](std::uint64_t field, std::uint64_t digest) { return !has_digest(field, digest); });
}

void FieldValues::set(const FieldPath& path, FieldState value) {
  any_part(digest_of_path(path), value, [&](std::uint64_t field, std::uint64_t digest) {
    digests[field] = digest;
    return false;
  });
}

bool FieldValues::has_part(const FieldPath& path, FieldState value) const {
  return !digests.empty() &&
         any_part(digest_of_path(path), value,
                  [&](std::uint64_t field, std::uint64_t digest) { return has_digest(field, digest); });
}

void FieldValues::update(const FieldValues& later) {
  for (const auto& [field, digest] : later.digests) digests[field] = digest;
}

void for_each_difference(FieldState before, FieldState after, std::vector<FieldState> others,
                         FunctionRef<void(const Difference&)> visit) {
  visit_differences({{}, before, after, std::move(others)}, visit);
}

Document::Document(std::optional<std::string> text) {
  if (!text) return;
  text_ = std::move(*text);
  try {
    tree_.emplace(text_, Dialect::kStored);
    is_sound_ = true;
  } catch (const ContentError&) {
    tree_.emplace('"' + xxh128_hex(text_) + '"', Dialect::kStored);
  }
}

}  // namespace storhfs
