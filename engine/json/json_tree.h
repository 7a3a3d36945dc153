#pragma once

#include <cstdint>
#include <deque>
#include <exception>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>

#include "engine/json/jsonc.h"
#include "engine/json/scalar.h"
#include "engine/util/pinned.h"

namespace storhfs {

/// The bytes [begin, end) of a text.
struct TextSpan {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::string_view in(std::string_view text) const { return text.substr(begin, end - begin); }
  friend bool operator==(const TextSpan&, const TextSpan&) = default;
};

enum class JsonKind : std::uint8_t {
  kMissing,  ///< Only from JsonTree::up_to_error(): the error came where this value belongs.
  kNull,
  kBoolean,
  kNumber,
  kString,
  kArray,
  kObject,
};

class JsonTree;
struct JsonMember;
template <typename Child>
class JsonChildren;

/// One value in a JsonTree. It is cheap to copy, and valid for as long as the tree is.
class JsonValue {
 public:
  [[nodiscard]] JsonKind kind() const;
  [[nodiscard]] bool is_object() const { return kind() == JsonKind::kObject; }
  [[nodiscard]] bool is_array() const { return kind() == JsonKind::kArray; }
  [[nodiscard]] bool is_container() const { return is_object() || is_array(); }
  /// From the value's first byte to its last, so without the space and comments around it.
  [[nodiscard]] TextSpan span() const;

  /// Empty for an object or array. Where the dialect lets `1e999` pass, that number is an infinity.
  [[nodiscard]] std::optional<Scalar> scalar() const;
  /// Unescaped, and without a copy. Empty for any other kind.
  [[nodiscard]] std::optional<std::string_view> string() const;

  /// Whether this is a container at the depth limit, which shows no children, whatever it holds.
  [[nodiscard]] bool is_folded() const;
  /// An array's elements, or the values of an object's members.
  [[nodiscard]] JsonChildren<JsonValue> values() const;
  /// In the order of the text, with repeated keys. None unless this is an object.
  [[nodiscard]] JsonChildren<JsonMember> members() const;
  /// Of equal keys the last wins. Takes time in proportion to the number of members.
  [[nodiscard]] std::optional<JsonValue> find(std::string_view key) const;

 private:
  friend class JsonTree;
  template <typename Child>
  friend class JsonChildren;

  JsonValue(const JsonTree* tree, std::size_t index) : tree_(tree), index_(index) {}
  /// The index of the first node that is no part of this value.
  [[nodiscard]] std::size_t after() const;

  const JsonTree* tree_;
  std::size_t index_;
};

struct JsonMember {
  std::string_view key;  ///< Unescaped.
  TextSpan key_span;     ///< With its quotes.
  JsonValue value;
};

/// A forward range of JsonValue or JsonMember.
template <typename Child>
class JsonChildren {
 public:
  class Iterator {
   public:
    using value_type = Child;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    Iterator(const JsonTree* tree, std::size_t index, bool has_keys)
        : tree_(tree), index_(index), has_keys_(has_keys) {}

    Child operator*() const {
      if constexpr (std::is_same_v<Child, JsonMember>) {
        const JsonValue key(tree_, index_);
        return {key.string().value_or(""), key.span(), value()};
      } else {
        return value();
      }
    }
    Iterator& operator++() {
      index_ = value().after();
      return *this;
    }
    Iterator operator++(int) {
      const Iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const Iterator& other) const { return index_ == other.index_; }

   private:
    [[nodiscard]] JsonValue value() const { return {tree_, has_keys_ ? index_ + 1 : index_}; }

    const JsonTree* tree_ = nullptr;
    std::size_t index_ = 0;
    bool has_keys_ = false;
  };

  JsonChildren() = default;
  explicit JsonChildren(JsonValue parent)
      : begin_(parent.tree_, parent.index_ + 1, parent.is_object()),
        end_(parent.tree_, parent.after(), parent.is_object()) {}

  [[nodiscard]] Iterator begin() const { return begin_; }
  [[nodiscard]] Iterator end() const { return end_; }
  [[nodiscard]] bool empty() const { return begin_ == end_; }

 private:
  Iterator begin_;
  Iterator end_;
};

/// A JSONC document as walk_jsonc() reads it, with the place of every key and value in the text. The tree
/// does not keep the text. It takes 24 bytes for each key and value, and a copy of their strings.
class JsonTree : Pinned {
 public:
  /// Containers with `depth` brackets around them are folded: they are checked, but keep only kind and span.
  /// So 0 keeps the root alone, and 1 the root's children too. Throws ContentError.
  JsonTree(std::string_view text, Dialect dialect, std::size_t depth = kMostNesting);

  /// For a reader that reports the first mistake in the text, whether of shape or of syntax. The tree has
  /// what came before a syntax error, and open containers end with the text. Check the shape, then call
  /// require_no_error().
  static JsonTree up_to_error(std::string_view text, Dialect dialect, std::size_t depth = kMostNesting);
  /// Throws the ContentError that up_to_error() held back.
  void require_no_error() const;

  [[nodiscard]] JsonValue root() const& { return {this, 0}; }
  [[nodiscard]] JsonValue root() const&& = delete;

 private:
  friend class JsonValue;
  class Builder;
  struct Lenient {};

  struct Text {
    std::uint32_t start;  ///< In strings_.
    std::uint32_t size;
  };
  struct Digits {
    Text spelling;
  };
  struct Container {
    std::uint32_t after;
    bool is_object;
    bool is_folded;
  };
  struct Node {
    std::uint32_t begin;
    std::uint32_t end;
    std::variant<std::monostate, std::nullptr_t, bool, std::int64_t, double, Text, Digits, Container> content;
  };

  JsonTree(Lenient, std::string_view text, Dialect dialect, std::size_t depth);

  /// In the order of the text: a container, then its children, each member as a key and then a value. A deque
  /// grows without holding a second copy.
  std::deque<Node> nodes_;
  std::string strings_;
  std::exception_ptr error_;
};

}  // namespace storhfs
