#pragma once

#include <memory>
#include <string>
#include <unordered_set>

#include "engine/format/schema/schema.h"
#include "engine/os/content.h"
#include "engine/util/mutex.h"

namespace storhfs {

/// Holds the saves of one collection to its schema. It remembers what has passed, so that a check which was
/// made before the collection's lock was taken costs nothing under it. Thread-safe.
class SchemaGuard : Pinned {
 public:
  SchemaGuard(const Directory& root, std::string collection);

  /// As it is on disk now; null if there is none. Throws EIO if it is damaged.
  [[nodiscard]] std::shared_ptr<const Schema> current();

  /// Throws ContentError if `record` breaks the schema in a way that `stored` does not. `stored` may be null.
  void require_no_new_violation(const Schema& schema, std::string_view record, const ContentPtr& stored);

 private:
  [[nodiscard]] bool has_passed(const Schema& schema, std::uint64_t digest);

  const Directory& root_;
  std::string collection_;
  /// So that nobody can make up a record with the digest of one that has passed.
  std::uint64_t seed_;
  Mutex mutex_;
  std::shared_ptr<const Schema> schema_ GUARDED_BY(mutex_);
  /// Under `schema_`. The older half is dropped when the newer is full.
  std::unordered_set<std::uint64_t> passed_ GUARDED_BY(mutex_);
  std::unordered_set<std::uint64_t> passed_earlier_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
