#include "fusefs/cli/values.h"

#include <limits>

#include "engine/util/text.h"

namespace storhfs {

std::optional<std::uint64_t> parse_size(std::string_view text) {
  std::size_t shift = 0;
  if (const auto unit = std::string_view("KMGkmg").find(text.empty() ? '\0' : text.back());
      unit != std::string_view::npos) {
    shift = 10 * ((unit % 3) + 1);
    text.remove_suffix(1);
  }
  const auto count = parse_count(text);
  if (!count || *count > std::numeric_limits<std::uint64_t>::max() >> shift) return std::nullopt;
  return *count << shift;
}

std::optional<Duration> parse_seconds(std::string_view text) {
  constexpr double kYear = 365.0 * 24 * 3600;
  const auto seconds = parse_number<double>(text);
  const bool in_range = seconds && *seconds >= 0 && *seconds <= kYear;
  if (!in_range) return std::nullopt;
  return std::chrono::round<Duration>(std::chrono::duration<double>(*seconds));
}

std::optional<std::chrono::seconds> parse_age(std::string_view text) {
  if (text == "0") return std::chrono::seconds::zero();
  const auto age = parse_span_of_time(text);
  return age && *age <= std::chrono::years(100) ? age : std::nullopt;
}

}  // namespace storhfs
