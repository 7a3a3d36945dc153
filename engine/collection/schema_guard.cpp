#include "engine/collection/schema_guard.h"

#include <cerrno>
#include <utility>

#include "engine/collection/limits.h"
#include "engine/format/schema/schema.h"
#include "engine/util/hash.h"
#include "engine/util/random.h"

namespace storhfs {

SchemaGuard::SchemaGuard(const Directory& root, std::string collection)
    : root_(root), collection_(std::move(collection)), seed_(random_bits()) {}

std::shared_ptr<const Schema> SchemaGuard::current() {
  auto text = read_schema_text(root_, collection_);
  if (!text) return nullptr;
  const Lock lock(mutex_);
  if (schema_ && schema_->text() == *text) return schema_;
  try {
    schema_ = std::make_shared<Schema>(std::move(*text));
  } catch (const ContentError& error) {
    throw Error(EIO,
                reason_with_file(schema_path(collection_), error) + "; mend the schema in .collection.json");
  }
  passed_.clear();
  passed_earlier_.clear();
  return schema_;
}

bool SchemaGuard::has_passed(const Schema& schema, std::uint64_t digest) {
  const Lock lock(mutex_);
  return schema_.get() == &schema && (passed_.contains(digest) || passed_earlier_.contains(digest));
}

void SchemaGuard::require_no_new_violation(const Schema& schema, std::string_view record,
                                           const ContentPtr& stored) {
  const std::uint64_t alone = strong_hash(record, seed_);
  if (has_passed(schema, alone)) return;
  const std::string before = stored ? stored->read_all() : "";
  const std::uint64_t with_before = strong_hash(before, alone);
  if (before == record || has_passed(schema, with_before)) return;
  const std::size_t old_violations = schema.require_no_new_violation(record, before);
  const Lock lock(mutex_);
  if (schema_.get() != &schema) return;
  if (passed_.size() == collection_limits::kPassedRecordsKept) passed_earlier_ = std::exchange(passed_, {});
  passed_.insert(old_violations == 0 ? alone : with_before);
}

}  // namespace storhfs
