#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/json/json_error.h"
#include "engine/json/scalar.h"
#include "engine/util/pinned.h"

namespace storhfs {

inline constexpr std::size_t kMostNesting = 511;

enum class Dialect : std::uint8_t {
  kNew,       ///< For what is being saved.
  kStored,    ///< Also the freak input that storh happens to read: `1/**/2`, `1e999`.
  kExported,  ///< As kStored, but not `1e999`, which storh cannot write again.
  kLine,      ///< In a log or queue: strict JSON, but for `1e999`.
};

/// storh reads `1/**/2` as 12. So kStored and kExported drop this comment, which shifts the offsets after it.
inline constexpr std::string_view kDroppedComment = "/**/";

/// `text` with comments and trailing commas turned into spaces, so that offsets still hold.
std::string to_strict_json(std::string_view text, Dialect dialect);
/// The offsets in that result at which a kDroppedComment was left out, in order.
std::vector<std::size_t> dropped_comments(std::string_view text, Dialect dialect);

/// Receives a document piece by piece. `depth` counts the brackets around the piece, and `offset` is where
/// it starts.
class JsonVisitor : Pinned {
 public:
  JsonVisitor() = default;
  virtual ~JsonVisitor() = default;

  virtual void key(std::size_t /*depth*/, std::string& /*name*/, std::size_t /*offset*/) {}
  virtual void scalar(std::size_t /*depth*/, Scalar&& /*value*/, std::size_t /*offset*/) {}
  virtual void container(std::size_t /*depth*/, bool /*is_object*/, std::size_t /*offset*/) {}
  /// The last key, scalar or container at this depth ends just before `offset`.
  virtual void piece_ends(std::size_t /*depth*/, std::size_t /*offset*/) {}
};

/// Reads JSONC as storh does, in memory bounded by the size of `text`. Throws ContentError.
void walk_jsonc(std::string_view text, Dialect dialect, JsonVisitor& visitor);

/// Throws ContentError unless `text` is one JSONC value.
void check_jsonc(std::string_view text, Dialect dialect);
[[nodiscard]] bool is_jsonc(std::string_view text, Dialect dialect);

/// Empty unless `json` is one string, number, boolean or null.
std::optional<Scalar> parse_scalar(std::string_view json);

}  // namespace storhfs
