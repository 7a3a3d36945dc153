#pragma once

#include <unordered_map>

#include "engine/collection/collection_writer.h"
#include "engine/documents/index/index_repair.h"

namespace storhfs {

/// When records were last changed before we deleted them, for as long as that is not in the past.
using DeletedTimes = std::unordered_map<RecordId, WallTime>;

/// The values of unique indexes that are in `fields` and were not in `old_fields`.
std::vector<UniqueClaim> unique_claims(IndexReader& indexes, const IndexDefinitions& definitions,
                                       const RecordId& id, std::string_view text, const Fields& fields,
                                       const Fields& old_fields);

/// One group of changes to a document collection, under its lock.
class DocumentTransaction : Pinned {
 public:
  DocumentTransaction(const LockedDocuments& documents, IndexReader& indexes, DeletedTimes& deleted,
                      std::size_t size);

  /// If it throws, the mutation is left out.
  void add(const Mutation& mutation);
  void commit();

 private:
  struct OldRecord {
    File file;
    FileStat stat;
    std::string bytes;
    std::optional<Fields> fields;  ///< Empty if it is corrupt.
  };

  [[nodiscard]] std::optional<OldRecord> read_old(const Mutation& mutation) const;
  void check_unique(const Mutation& mutation, const Fields& fields, const Fields& old_fields);
  void track_unique(const RecordId& id, const Fields& fields, const Fields& old_fields);
  void dress(const File& file, const Mutation& mutation, const std::optional<OldRecord>& old) const;

  const LockedDocuments& documents_;
  IndexReader& indexes_;
  DeletedTimes& deleted_;
  IndexDefinitions definitions_;
  Staging staging_;
  IndexUpdate update_;
  /// Unique values that changed hands in this transaction, by field and key; empty if given up.
  std::map<std::pair<std::string, std::string>, std::optional<RecordId>> new_holders_;
};

}  // namespace storhfs
