#pragma once

#include "engine/collection/collection_writer.h"
#include "engine/documents/document_transaction.h"
#include "engine/durable/journal.h"

namespace storhfs {

class DocumentWriter final : public CollectionWriter {
 public:
  DocumentWriter(DurableTree& tree, const std::string& path, History* history = nullptr);

  [[nodiscard]] std::string backing_path(const std::optional<RecordId>& id) const override;
  std::optional<FileStat> stat(const std::optional<RecordId>& id) override;
  ContentPtr read(const RecordId& id) override;
  std::optional<RecordImage> image(const RecordId& id) override;
  void require_write(const Caller& caller, const std::optional<RecordId>& id) override;
  void require_change(const Caller& caller, const std::optional<RecordId>& id,
                      const AttributeChange& change) override;
  void require_read(const Caller& caller, const std::optional<RecordId>& id) override;

  std::uint64_t room_to_remove(const RecordId& id) override;
  std::vector<UniqueClaim> check(const RecordId& id, std::string_view bytes) override;

  void set_attributes(const Caller& caller, const std::optional<RecordId>& id,
                      const AttributeChange& change) override;

  Restart describe(const Caller& caller, const Description& description) override;
  void dissolve(const Caller& caller) override;
  /// Under the lock, has `successor` take over the records, and then removes all of the engine's files.
  void give_way(const Caller& caller, FunctionRef<void(const Ownership&)> successor);
  /// Builds anew the indexes that are wrong.
  Reindexed reindex(const Caller& caller);

  void recover(const Caller& caller) override;
  Repairs repair(const Caller& caller) override;

 private:
  [[nodiscard]] std::optional<std::string> stored_form(const RecordId& id, std::string_view bytes,
                                                       Dialect dialect) const override;
  void transact(const Caller& caller, std::size_t size, Transaction* ahead,
                FunctionRef<void(Transaction&)> work) override;
  [[nodiscard]] std::unique_ptr<Transaction> begin_ahead(const Caller& caller, std::size_t size) override;
  /// Takes the lock, heals what the journal names, and then does `work`.
  void locked(const Caller& caller, FunctionRef<void(const LockedDocuments&)> work);

  DocumentPaths paths_;
  IndexReader indexes_;
  JournaledLock lock_;
  FormerVersions former_;
};

/// Removes all files of the document collection at `path`. The caller holds its lock.
void remove_documents(const Directory& root, const std::string& path);

}  // namespace storhfs
