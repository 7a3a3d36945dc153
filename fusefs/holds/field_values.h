#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engine/json/json_diff.h"
#include "engine/util/function_ref.h"

namespace storhfs {

/// A field's value; empty where the key, or the record, is not there.
using FieldState = std::optional<JsonValue>;

bool same_state(FieldState left, FieldState right, Numbers numbers = Numbers::kByType);
/// Equal for values that are the same by Numbers::kByValue.
std::uint64_t digest_of(FieldState value);

/// A value for each of some fields. An object stands for its parts: the fields in it, to any depth. It keeps
/// only digests, so it can be asked but not read.
class FieldValues {
 public:
  using Digests = std::map<std::uint64_t, std::uint64_t>;

  void set(const FieldPath& path, FieldState value);
  [[nodiscard]] bool has(const FieldPath& path, FieldState value) const;
  [[nodiscard]] bool has_part(const FieldPath& path, FieldState value) const;

  void update(const FieldValues& later);
  [[nodiscard]] std::uint64_t bytes() const { return digests.size() * 64; }

  Digests digests;

 private:
  [[nodiscard]] bool has_digest(std::uint64_t field, std::uint64_t digest) const;
};

/// A field in which two documents differ, with its value in each, and in some other documents.
struct Difference {
  FieldPath path;
  FieldState before;
  FieldState after;
  std::vector<FieldState> others;
};

/// Visits the differences. It descends only where both sides are objects.
void for_each_difference(FieldState before, FieldState after, std::vector<FieldState> others,
                         FunctionRef<void(const Difference&)> visit);

/// A text and its tree. A corrupt text counts as one value, which equals only the same bytes.
class Document : Pinned {
 public:
  /// Without a text, the record is not there.
  explicit Document(std::optional<std::string> text);

  [[nodiscard]] FieldState root() const { return tree_ ? FieldState(tree_->root()) : std::nullopt; }
  [[nodiscard]] const std::string& text() const { return text_; }
  /// Whether it is there and not corrupt.
  [[nodiscard]] bool is_sound() const { return is_sound_; }

 private:
  std::string text_;
  std::optional<JsonTree> tree_;
  bool is_sound_ = false;
};

}  // namespace storhfs
