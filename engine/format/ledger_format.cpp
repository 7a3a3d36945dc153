#include "engine/format/ledger_format.h"

#include <fmt/format.h>

#include <charconv>

#include "engine/util/hash.h"

namespace storhfs {
namespace {

constexpr std::size_t kChecksumDigits = 8;

}  // namespace

std::string frame_line(std::string_view payload) {
  return fmt::format("{}\t{:08x}\t{}\n", payload.size(), xxh32(payload), payload);
}

std::optional<std::string_view> unframe_line(std::string_view line) {
  while (line.ends_with('\r')) line.remove_suffix(1);
  std::size_t size = 0;
  const auto [after_size, error] = std::from_chars(line.begin(), line.end(), size);
  const std::string_view rest(after_size, line.end());
  if (error != std::errc() || rest.size() < kChecksumDigits + 2 || rest[0] != '\t' ||
      rest[kChecksumDigits + 1] != '\t') {
    return std::nullopt;
  }
  const std::string_view payload = rest.substr(kChecksumDigits + 2);
  if (payload.size() != size) return std::nullopt;
  std::uint32_t checksum = xxh32(payload);
  for (std::size_t digit = kChecksumDigits; digit > 0; --digit, checksum >>= 4U) {
    if (rest[digit] != std::string_view("0123456789abcdef")[checksum & 15U]) return std::nullopt;
  }
  return payload;
}

std::uint32_t checksum_before(std::string_view payload) {
  const char* const end = std::prev(payload.begin());
  std::uint32_t checksum = 0;
  std::from_chars(std::prev(end, kChecksumDigits), end, checksum, 16);
  return checksum;
}

std::optional<std::size_t> find_joined_line(std::string_view line) {
  const std::size_t last_tab = line.rfind('\t');  // Compact JSON has none.
  if (last_tab == std::string_view::npos) return std::nullopt;
  const std::size_t head = std::to_string(line.size() - last_tab - 1).size() + 1 + kChecksumDigits;
  if (last_tab <= head || !unframe_line(line.substr(last_tab - head))) return std::nullopt;
  return last_tab - head;
}

}  // namespace storhfs
