#include "engine/collection/unique_claim.h"

#include "engine/json/php_json.h"
#include "engine/util/text.h"

#include <fmt/format.h>

namespace storhfs {

ContentError UniqueClaim::clash_with(const RecordId& other) const {
  return {position, fmt::format("the field {} must be unique, and record {} already has {}",
                                quote_json(field), other.text(), shortened(value))};
}

}  // namespace storhfs
