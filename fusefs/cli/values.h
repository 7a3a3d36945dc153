#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/util/time.h"

namespace storhfs {

// The values of options. Each is empty if the text is not one.

/// Bytes, with an optional K, M or G.
std::optional<std::uint64_t> parse_size(std::string_view text);
/// Seconds, with an optional fraction, up to a year.
std::optional<Duration> parse_seconds(std::string_view text);
/// A whole number and s, m, h, d or w, up to a hundred years; or 0.
std::optional<std::chrono::seconds> parse_age(std::string_view text);

}  // namespace storhfs
