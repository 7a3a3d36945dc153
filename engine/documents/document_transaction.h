#pragma once

#include <unordered_map>

#include "engine/collection/transaction.h"
#include "engine/collection/unique_claim.h"
#include "engine/documents/former_versions.h"
#include "engine/documents/index/index_repair.h"

namespace storhfs {

/// The values of unique indexes that are in `fields` and were not in `old_fields`.
std::vector<UniqueClaim> unique_claims(IndexReader& indexes, const IndexDefinitions& definitions,
                                       const RecordId& id, std::string_view text, const Fields& fields,
                                       const Fields& old_fields);

/// `held` is from Content::holding(), or null.
std::optional<RecordImage> document_image(const ContentPtr& held);

class DocumentTransaction final : public Transaction {
 public:
  DocumentTransaction(const LockedDocuments& documents, IndexReader& indexes, FormerVersions& former,
                      std::size_t size);

  void give_up_unique_values(const RecordId& id, std::string_view bytes) override;
  void keep_unique_values_taken() override { given_up_ = GivenUpValues::kStayTaken; }
  ContentPtr read(const RecordId& id) override;
  std::optional<RecordImage> image(const RecordId& /*id*/) override { return document_image(old_); }
  RecordImage put(const RecordId& id, const Put& change, std::string_view bytes) override;
  void keep(const RecordId& id, const AttributeChange& attributes) override;
  void remove(const RecordId& id) override;
  void prepare() override;
  void finish() override;
  std::optional<Version> written(const RecordId& id, std::string_view bytes) override;

 private:
  enum class GivenUpValues : std::uint8_t { kAreFree, kStayTaken };

  /// Where the record that was read last stands in the indexes.
  struct OldEntries {
    Fields fields;
    IndexReader::Traces traces;  ///< In place of the fields, if it is corrupt.
  };

  [[nodiscard]] OldEntries old_entries(const RecordId& id) const;
  void check_unique(const RecordId& id, std::string_view bytes, const Fields& fields,
                    const Fields& old_fields);
  void update_indexes(const RecordId& id, const Fields& fields, const OldEntries& old);
  void dress(const File& file, const RecordId& id, const Put& change) const;

  const LockedDocuments& documents_;
  IndexReader& indexes_;
  FormerVersions& former_;
  IndexDefinitions definitions_;
  Staging staging_;
  IndexUpdate update_;
  GivenUpValues given_up_ = GivenUpValues::kAreFree;
  ContentPtr old_;  // What read() returned last.
  /// Unique values that changed hands in this transaction, by field and key; empty if given up.
  std::map<std::pair<std::string, std::string>, std::optional<RecordId>> new_holders_;
};

}  // namespace storhfs
