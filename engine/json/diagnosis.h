#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/json/json_error.h"

namespace storhfs {

/// The last piece that the parser accepted.
enum class After : std::uint8_t { kNothing, kOpening, kKey, kValue };

struct ParseFailure {
  std::string_view text;   ///< As written.
  std::string_view json;   ///< Without comments and trailing commas.
  std::size_t good_until;  ///< The end of the last accepted piece.
  std::size_t stopped_at;  ///< The last byte that the parser read; the size, if it ran out.
  std::optional<std::size_t> open_bracket;
  After after;
  bool number_overflow;
};

/// Says where the mistake is and what a person did to make it.
ContentError diagnose(const ParseFailure& failure);

}  // namespace storhfs
