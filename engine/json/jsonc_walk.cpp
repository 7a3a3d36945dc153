#include <fmt/format.h>

#include <limits>
#include <nlohmann/json.hpp>

#include "engine/json/diagnosis.h"
#include "engine/json/jsonc.h"
#include "engine/json/number.h"

namespace storhfs {
namespace {

/// Lets us see how far the parser has read, which its events do not say.
class TrackedIterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  TrackedIterator(std::string_view text, std::size_t& position) : text_(text), position_(&position) {}

  reference operator*() const { return text_[*position_]; }
  TrackedIterator& operator++() {
    ++*position_;
    return *this;
  }
  bool operator==(const TrackedIterator& other) const { return *position_ == *other.position_; }

 private:
  std::string_view text_;
  std::size_t* position_;
};

/// nlohmann's SAX interface, turned into a JsonVisitor's.
class Walk : Pinned {
 public:
  Walk(std::string_view text, std::string_view json, JsonVisitor& visitor)
      : text_(text), json_(json), visitor_(visitor) {}

  void run() {
    // The parser skips a byte-order mark and stops at a NUL. storh does neither.
    if (json_.starts_with('\xef')) fail(0, false);
    std::size_t end = json_.size();
    nlohmann::json::sax_parse(TrackedIterator(json_, read_), TrackedIterator(json_, end), this);
    if (json_.find_first_not_of(" \t\r\n", token_end_) != std::string_view::npos) fail(read_ - 1, false);
  }

  bool null() { return value(nullptr); }
  bool boolean(bool truth) { return value(truth); }
  bool number_integer(std::int64_t number) { return value(number, true); }
  bool number_unsigned(std::uint64_t number) {
    if (number > std::numeric_limits<std::int64_t>::max())
      return value(LongNumber{std::to_string(number)}, true);
    return value(static_cast<std::int64_t>(number), true);
  }
  bool number_float(double number, const std::string& spelling) {
    return value(number_spelt(spelling, number), true);
  }
  bool string(std::string& text) { return value(std::move(text)); }
  static bool binary(nlohmann::json::binary_t& /*bytes*/) { return false; }

  bool key(std::string& name) {
    visitor_.key(open_.size(), name, take_token());
    visitor_.piece_ends(open_.size(), token_end_);
    after_ = After::kKey;
    return true;
  }
  bool start_object(std::size_t /*size*/) { return open(true); }
  bool start_array(std::size_t /*size*/) { return open(false); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& error) {
    constexpr int kNumberOverflow = 406;
    fail(position - 1, error.id == kNumberOverflow);
  }

 private:
  std::size_t take_token() {
    const std::size_t start = json_.find_first_not_of(" \t\r\n,:", token_end_);
    token_end_ = read_;
    return start;
  }

  bool value(Scalar&& scalar, bool is_number = false) {
    const std::size_t start = take_token();
    // The parser reads one byte past a number.
    if (is_number && (json_[read_ - 1] < '0' || json_[read_ - 1] > '9')) --token_end_;
    visitor_.scalar(open_.size(), std::move(scalar), start);
    visitor_.piece_ends(open_.size(), token_end_);
    after_ = After::kValue;
    return true;
  }

  bool open(bool is_object) {
    const std::size_t start = take_token();
    if (open_.size() == kMostNesting) {
      throw ContentError(TextPosition::of(text_, start),
                         fmt::format("nested more than {} levels deep", kMostNesting));
    }
    visitor_.container(open_.size(), is_object, start);
    open_.push_back(start);
    after_ = After::kOpening;
    return true;
  }

  bool close() {
    token_end_ = read_;
    open_.pop_back();
    visitor_.piece_ends(open_.size(), token_end_);
    after_ = After::kValue;
    return true;
  }

  [[noreturn]] void fail(std::size_t stopped_at, bool overflow) const {
    throw diagnose({.text = text_,
                    .json = json_,
                    .good_until = token_end_,
                    .stopped_at = stopped_at,
                    .open_bracket = open_.empty() ? std::nullopt : std::optional(open_.back()),
                    .after = after_,
                    .number_overflow = overflow});
  }

  std::string_view text_;
  std::string_view json_;
  JsonVisitor& visitor_;
  std::size_t read_ = 0;
  std::size_t token_end_ = 0;
  std::vector<std::size_t> open_;
  After after_ = After::kNothing;
};

struct ScalarReader final : JsonVisitor {
  void scalar(std::size_t depth, Scalar&& value, std::size_t /*offset*/) override {
    if (depth == 0) found = std::move(value);
  }

  std::optional<Scalar> found;
};

}  // namespace

void walk_jsonc(std::string_view text, Dialect dialect, JsonVisitor& visitor) {
  const std::string json = to_strict_json(text, dialect);
  Walk(text, json, visitor).run();
}

void check_jsonc(std::string_view text, Dialect dialect) {
  JsonVisitor nobody;
  walk_jsonc(text, dialect, nobody);
}

bool is_jsonc(std::string_view text, Dialect dialect) {
  try {
    check_jsonc(text, dialect);
    return true;
  } catch (const ContentError&) {
    return false;
  }
}

std::optional<Scalar> parse_scalar(std::string_view json) {
  ScalarReader reader;
  try {
    Walk(json, json, reader).run();
  } catch (const ContentError&) {
    return std::nullopt;
  }
  return std::move(reader.found);
}

}  // namespace storhfs
