#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <endian.h>
#include <vector>
#include "engine/util/time.h"

namespace storhfs {

/// The name of a directory under data/: two hex digits, case kept.
class Bucket {
 public:
  static constexpr std::size_t kCount = std::size_t{22} * 22;

  explicit Bucket(std::size_t number) : number_(static_cast<std::uint16_t>(number)) {}
  static std::optional<Bucket> parse(std::string_view name);

  [[nodiscard]] std::size_t number() const { return number_; }
  [[nodiscard]] std::string name() const;

 private:
  std::uint16_t number_;
};

/// A UUIDv7 as storh sees it: case matters, and order is that of the text. Each digit takes five bits, in
/// that order, so that ids compare as bytes.
class RecordId {
 public:
  static constexpr std::size_t kTextSize = 36;
  static constexpr std::string_view kSuffix = ".jsonc";

  static std::optional<RecordId> parse(std::string_view text);
  /// The id of a file named exactly `<id>.jsonc`.
  static std::optional<RecordId> from_file_name(std::string_view name);
  /// The reverse of bytes().
  static std::optional<RecordId> from_bytes(std::span<const std::byte> bytes);
  /// Whether it would be such a name, but for the version or the variant of its UUID.
  static bool is_other_uuid_name(std::string_view name);
  /// The lower-case id with this creation time. Of the random bits, 74 are used.
  static RecordId make(WallTime created, std::uint64_t random_high, std::uint64_t random_low);
  static RecordId generate(WallTime created);

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string file_name() const;
  void append_file_name(std::string& text) const;
  [[nodiscard]] Bucket bucket() const;
  /// Since 1970.
  [[nodiscard]] std::chrono::milliseconds created() const;
  [[nodiscard]] std::span<const std::byte> bytes() const { return std::as_bytes(std::span(packed_)); }
  /// 62 bits that stand for the id where it does not fit, such as in a directory offset.
  [[nodiscard]] std::uint64_t fingerprint() const;

  friend bool operator==(const RecordId&, const RecordId&) = default;
  friend std::strong_ordering operator<=>(const RecordId& left, const RecordId& right) {
    // Word by word, which is several times as fast as a call to memcmp.
    for (const std::size_t at : {0U, 8U}) {
      if (left.word(at) != right.word(at)) return left.word(at) <=> right.word(at);
    }
    return left.word(12) <=> right.word(12);
  }

 private:
  [[nodiscard]] std::uint64_t word(std::size_t at) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &packed_[at], sizeof bits);
    return be64toh(bits);
  }
  void write_text(std::span<char> text) const;

  std::array<std::uint8_t, 20> packed_{};
};

void sort_unique(std::vector<RecordId>& ids);
/// Both are sorted.
std::vector<RecordId> merged_ids(const std::vector<RecordId>& left, const std::vector<RecordId>& right);

}  // namespace storhfs

template <>
struct std::hash<storhfs::RecordId> {
  std::size_t operator()(const storhfs::RecordId& id) const noexcept { return id.fingerprint(); }
};
