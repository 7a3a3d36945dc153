#pragma once

#include "engine/format/record_id.h"
#include "engine/json/json_error.h"

namespace storhfs {

/// A value that a record wants for itself alone.
struct UniqueClaim {
  std::string field;
  std::string key;    ///< The same for all values that would clash.
  std::string value;  ///< As JSON.
  TextPosition position;
  std::optional<RecordId> holder;  ///< Another record that has it.
  std::string collection;

  [[nodiscard]] ContentError clash_with(const RecordId& other) const;
};

}  // namespace storhfs
