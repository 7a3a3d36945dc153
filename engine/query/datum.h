#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "engine/format/record_fields.h"
#include "engine/format/record_id.h"
#include "engine/json/scalar.h"

namespace storhfs {

/// What one field of a record holds.
struct Datum {
  enum class Kind : std::uint8_t { kMissing, kScalar, kContainer, kCorruptRecord };

  Kind kind = Kind::kMissing;
  /// For an object or array, its compact JSON.
  Scalar value;

  static Datum of(Scalar scalar) { return {Kind::kScalar, std::move(scalar)}; }
  [[nodiscard]] std::size_t bytes() const;
};

/// storh's order: numbers as numbers, strings as bytes, and all else by its JSON text. Missing counts as
/// null.
std::weak_ordering compare(const Datum& left, const Datum& right);

}  // namespace storhfs
