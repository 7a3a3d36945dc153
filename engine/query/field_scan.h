#pragma once

#include "engine/query/field_cache.h"
#include "engine/query/record_source.h"

namespace storhfs {

/// Gets some fields of many records, from the cache or else from the records, a batch at a time.
class FieldScan {
 public:
  /// Returns false to end the scan. `data` has one for each field.
  using Visitor = FunctionRef<bool(const RecordId&, std::span<const Datum> data)>;

  FieldScan(const RecordSource& source, FieldCache& cache, const Caller& caller)
      : source_(&source), cache_(&cache), caller_(&caller) {}

  /// In the order of `ids`, without those that are gone or corrupt. It reads no more than `expected` records
  /// unless the visitor asks for more. Throws EINTR if the caller gives up.
  void run(std::span<const RecordId> ids, std::span<const std::string> fields, std::uint64_t expected,
           Visitor visit) const;

 private:
  struct Batch {
    /// For each of the first few ids, a datum for each field. A record that is gone counts as corrupt.
    std::vector<Datum> rows;
    /// The numbers of the ids whose rows are new, and may be cached.
    std::vector<std::size_t> fresh;
    FieldCache::Generation generation;
  };

  [[nodiscard]] Batch read_batch(std::span<const RecordId> ids, std::span<const std::string> fields) const;
  void keep(Batch batch, std::span<const RecordId> ids, std::span<const std::string> fields) const;

  const RecordSource* source_;
  FieldCache* cache_;

  const Caller* caller_;
};

}  // namespace storhfs
