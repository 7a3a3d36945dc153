#include "engine/collection/unique_claim.h"

#include "engine/json/php_json.h"
#include "engine/util/text.h"

#include <fmt/format.h>
#include "engine/format/document_paths.h"

namespace storhfs {

ContentError UniqueClaim::clash_with(const RecordId& other) const {
  ContentError clash(position, fmt::format("the field {} must be unique, and record {} already has {}",
                                           quote_json(field), other.text(), shortened(value)));
  clash.quote({{DocumentPaths(collection).record(other)},
               fmt::format("the field {} must be unique", quote_json(field)),
               "to go back to a snapshot or a backup, use storhfs restore"});
  return clash;
}

void ClaimedValues::claim(const RecordId& id, const UniqueClaim& claim) {
  const RecordId& first =
      claimants_[{claim.collection, claim.field}].try_emplace(claim.key, id).first->second;
  if (first != id) throw claim.clash_with(first);
}

}  // namespace storhfs
