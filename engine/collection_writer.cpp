#include "engine/collection_writer.h"

#include <fmt/core.h>

#include "engine/base/text.h"
#include "engine/json/php_json.h"

namespace storhfs {

ContentError UniqueClaim::clash_with(const RecordId& other) const {
  return {position, fmt::format("the field {} must be unique, and record {} already has {}",
                                quote_json(field), other.text(), shortened(value))};
}

void commit_one(CollectionWriter& writer, const Caller& caller, const Mutation& mutation) {
  if (const auto refusal = writer.commit(caller, std::span(&mutation, 1)).front())
    std::rethrow_exception(refusal);
}

}  // namespace storhfs
