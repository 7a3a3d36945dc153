#include "engine/format/record_id.h"

#include <fmt/format.h>

#include <algorithm>
#include "engine/util/hash.h"
#include "engine/util/random.h"

namespace storhfs {
namespace {

constexpr std::string_view kIdDigits = "0123456789ABCDEFabcdef";
constexpr std::uint8_t kNotADigit = 0xff;
constexpr std::size_t kDigitsPerGroup = 8;  // Eight digits of five bits fill five bytes.
constexpr std::size_t kBytesPerGroup = 5;
constexpr std::size_t kGroups = 4;

constexpr auto kDigitRank = [] {
  std::array<std::uint8_t, 256> ranks{};
  ranks.fill(kNotADigit);
  for (std::size_t rank = 0; rank < kIdDigits.size(); ++rank) {
    ranks[static_cast<unsigned char>(kIdDigits[rank])] = static_cast<std::uint8_t>(rank);
  }
  return ranks;
}();

constexpr std::array<std::uint8_t, 32> kDigitPosition = {0,  1,  2,  3,  4,  5,  6,  7,  9,  10, 11,
                                                         12, 14, 15, 16, 17, 19, 20, 21, 22, 24, 25,
                                                         26, 27, 28, 29, 30, 31, 32, 33, 34, 35};

std::uint8_t rank_of(char digit) { return kDigitRank[static_cast<unsigned char>(digit)]; }

std::uint64_t load_group(std::span<const std::uint8_t> packed, std::size_t group) {
  std::uint64_t bits = 0;
  for (const std::uint8_t byte : packed.subspan(group * kBytesPerGroup, kBytesPerGroup)) {
    bits = bits << 8U | byte;
  }
  return bits;
}

std::size_t rank_in_group(std::uint64_t bits, std::size_t digit) {
  return bits >> (5 * (kDigitsPerGroup - 1 - digit)) & 31U;
}

}  // namespace

std::optional<Bucket> Bucket::parse(std::string_view name) {
  if (name.size() != 2 || rank_of(name[0]) == kNotADigit || rank_of(name[1]) == kNotADigit)
    return std::nullopt;
  return Bucket((rank_of(name[0]) * kIdDigits.size()) + rank_of(name[1]));
}

std::string Bucket::name() const {
  return {kIdDigits[number_ / kIdDigits.size()], kIdDigits[number_ % kIdDigits.size()]};
}

std::optional<RecordId> RecordId::parse(std::string_view text) {
  if (text.size() != kTextSize || text[8] != '-' || text[13] != '-' || text[18] != '-' || text[23] != '-' ||
      text[14] != '7' || std::string_view("89abAB").find(text[19]) == std::string_view::npos) {
    return std::nullopt;
  }
  RecordId id;
  for (std::size_t group = 0; group < kGroups; ++group) {
    std::uint64_t bits = 0;
    for (std::size_t digit = 0; digit < kDigitsPerGroup; ++digit) {
      const std::uint8_t rank = rank_of(text[kDigitPosition[(group * kDigitsPerGroup) + digit]]);
      if (rank == kNotADigit) return std::nullopt;
      bits = bits << 5U | rank;
    }
    for (std::size_t byte = kBytesPerGroup; byte-- > 0; bits >>= 8U) {
      id.packed_[(group * kBytesPerGroup) + byte] = static_cast<std::uint8_t>(bits);
    }
  }
  return id;
}

std::optional<RecordId> RecordId::from_file_name(std::string_view name) {
  if (!name.ends_with(kSuffix)) return std::nullopt;
  return parse(name.substr(0, name.size() - kSuffix.size()));
}

bool RecordId::is_other_uuid_name(std::string_view name) {
  if (name.size() != kTextSize + kSuffix.size() || from_file_name(name)) return false;
  std::string mended(name);
  mended[14] = '7';
  mended[19] = '8';
  return rank_of(name[14]) != kNotADigit && rank_of(name[19]) != kNotADigit && from_file_name(mended);
}

RecordId RecordId::make(WallTime created, std::uint64_t random_high, std::uint64_t random_low) {
  const auto milliseconds = static_cast<std::uint64_t>(
      std::chrono::duration_cast<std::chrono::milliseconds>(created.time_since_epoch()).count());
  return parse(fmt::format("{:08x}-{:04x}-7{:03x}-{:04x}-{:012x}", milliseconds >> 16U & 0xffffffffU,
                           milliseconds & 0xffffU, random_high & 0xfffU,
                           0x8000U | (random_low >> 48U & 0x3fffU), random_low & 0xffffffffffffU))
      .value_or(RecordId());
}

RecordId RecordId::generate(WallTime created) { return make(created, random_bits(), random_bits()); }

std::optional<RecordId> RecordId::from_bytes(std::span<const std::byte> bytes) {
  RecordId id;
  if (bytes.size() != id.packed_.size()) return std::nullopt;
  std::memcpy(id.packed_.data(), bytes.data(), bytes.size());
  for (std::size_t group = 0; group < kGroups; ++group) {
    const std::uint64_t bits = load_group(id.packed_, group);
    for (std::size_t digit = 0; digit < kDigitsPerGroup; ++digit) {
      if (rank_in_group(bits, digit) >= kIdDigits.size()) return std::nullopt;
    }
  }
  return id;
}

void RecordId::write_text(std::span<char> text) const {
  for (std::size_t group = 0; group < kGroups; ++group) {
    const std::uint64_t bits = load_group(packed_, group);
    for (std::size_t digit = 0; digit < kDigitsPerGroup; ++digit) {
      text[kDigitPosition[(group * kDigitsPerGroup) + digit]] = kIdDigits[rank_in_group(bits, digit)];
    }
  }
}

std::string RecordId::text() const {
  std::string text(kTextSize, '-');
  write_text(text);
  return text;
}

std::string RecordId::file_name() const {
  std::string name;
  append_file_name(name);
  return name;
}

void RecordId::append_file_name(std::string& text) const {
  const std::size_t start = text.size();
  text.append(kTextSize + kSuffix.size(), '-');
  write_text(std::span(text).subspan(start));
  kSuffix.copy(&text[start + kTextSize], kSuffix.size());
}

Bucket RecordId::bucket() const {
  const std::uint64_t bits = load_group(packed_, 2);  // Characters 24 and 25 are digits 20 and 21.
  return Bucket((rank_in_group(bits, 4) * kIdDigits.size()) + rank_in_group(bits, 5));
}

std::chrono::milliseconds RecordId::created() const {
  constexpr std::size_t kTimeDigits = 12;
  std::int64_t time = 0;
  for (std::size_t digit = 0; digit < kTimeDigits; ++digit) {
    const std::size_t rank =
        rank_in_group(load_group(packed_, digit / kDigitsPerGroup), digit % kDigitsPerGroup);
    time = (time * 16) + static_cast<std::int64_t>(rank < 16 ? rank : rank - 6);
  }
  return std::chrono::milliseconds(time);
}

std::uint64_t RecordId::fingerprint() const { return strong_hash(bytes()) >> 2U; }

void sort_unique(std::vector<RecordId>& ids) {
  if (!std::ranges::is_sorted(ids)) std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
}

std::vector<RecordId> merged_ids(const std::vector<RecordId>& left, const std::vector<RecordId>& right) {
  std::vector<RecordId> merged;
  merged.reserve(left.size() + right.size());
  std::ranges::set_union(left, right, std::back_inserter(merged));
  return merged;
}

}  // namespace storhfs
