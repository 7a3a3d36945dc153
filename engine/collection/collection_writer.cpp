#include "engine/collection/collection_writer.h"

#include <fmt/core.h>

#include "engine/json/php_json.h"
#include "engine/util/text.h"

namespace storhfs {

ContentError UniqueClaim::clash_with(const RecordId& other) const {
  return {position, fmt::format("the field {} must be unique, and record {} already has {}",
                                quote_json(field), other.text(), shortened(value))};
}

void CollectionWriter::move_to_state(const Caller& /*caller*/, const RecordId& /*id*/,
                                     const std::string& state) {
  throw Error(EPERM, "this collection has no state named " + state);
}

void commit_all(CollectionWriter& writer, const Caller& caller, std::span<const Mutation> mutations) {
  for (const std::exception_ptr& refusal : writer.commit(caller, mutations)) {
    if (refusal) std::rethrow_exception(refusal);
  }
}

void commit_one(CollectionWriter& writer, const Caller& caller, const Mutation& mutation) {
  commit_all(writer, caller, std::span(&mutation, 1));
}

}  // namespace storhfs
