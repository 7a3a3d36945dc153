#pragma once

#include "engine/documents/document_transaction.h"
#include "engine/durable/journaled_lock.h"

namespace storhfs {

class DocumentWriter final : public CollectionWriter {
 public:
  DocumentWriter(DurableTree& tree, const std::string& path);

  [[nodiscard]] std::string backing_path(const std::optional<RecordId>& id) const override;
  std::optional<FileStat> stat(const std::optional<RecordId>& id) override;
  ContentPtr read(const RecordId& id) override;
  void require_write(const Caller& caller, const std::optional<RecordId>& id) override;

  std::vector<UniqueClaim> check(const RecordId& id, std::string_view bytes) override;
  std::vector<std::exception_ptr> commit(const Caller& caller, std::span<const Mutation> mutations) override;
  void set_attributes(const Caller& caller, const std::optional<RecordId>& id,
                      const AttributeChange& change) override;

  void describe(const Caller& caller, const Description& description) override;
  void dissolve(const Caller& caller) override;
  /// Builds the indexes anew.
  Reindexed reindex(const Caller& caller);

  void wait_for_lock(const Caller& caller) override;
  void recover(const Caller& caller) override;
  Repairs repair(const Caller& caller) override;

 private:
  /// Takes the lock, heals what the journal names, and then does `work`.
  void locked(const Caller& caller, FunctionRef<void(const LockedDocuments&)> work);

  DurableTree& tree_;
  DocumentPaths paths_;
  IndexReader indexes_;
  JournaledLock lock_;
  DeletedTimes deleted_;  // Guarded by lock_.
};

}  // namespace storhfs
