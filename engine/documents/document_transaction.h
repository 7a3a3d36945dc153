#pragma once

#include <functional>
#include <unordered_map>
#include <utility>

#include "engine/collection/collection_writer.h"
#include "engine/collection/unique_claim.h"
#include "engine/documents/index/index_repair.h"
#include "engine/documents/limits.h"
#include "engine/format/record_id.h"
#include "engine/os/file_stat.h"
#include "engine/util/mutex.h"

namespace storhfs {

/// Whether the application may have cached `former`, or a version before it, under the second of `mtime`.
/// A new version with that mtime must be backdated.
inline bool shares_second(const FileStat& former, WallTime mtime) {
  const auto second = [](WallTime time) { return std::chrono::floor<std::chrono::seconds>(time); };
  // An mtime that is ahead of the clock may have got there one second at a time.
  return second(mtime) == second(former.mtime) || second(mtime) == second(former.ctime) ||
         (former.ctime < mtime && mtime < former.mtime);
}

/// The version that each of the last few thousand changed records had before. A tool may create the record
/// again, or set its mtime, after the save. Thread-safe.
class FormerVersions : Pinned {
 public:
  void add(const RecordId& id, const FileStat& stat) {
    const Lock lock(mutex_);
    if (newer_.size() == documents_limits::kFormerVersionsKept) older_ = std::exchange(newer_, {});
    newer_[id] = stat;
  }

  [[nodiscard]] bool must_backdate(const RecordId& id, std::optional<WallTime> mtime) {
    const Lock lock(mutex_);
    const auto& versions = newer_.contains(id) ? newer_ : older_;
    const auto former = versions.find(id);
    return mtime && former != versions.end() && shares_second(former->second, *mtime);
  }

 private:
  Mutex mutex_;
  std::unordered_map<RecordId, FileStat> newer_ GUARDED_BY(mutex_);
  std::unordered_map<RecordId, FileStat> older_ GUARDED_BY(mutex_);
};

/// What a record with this text claims of an index, if anything. It names no holder.
std::optional<UniqueClaim> unique_claim(const std::string& collection, const IndexDefinition& index,
                                        std::string_view text, const Fields& fields);
/// The values of unique indexes that are in `fields` and were not in `old_fields`.
std::vector<UniqueClaim> unique_claims(IndexReader& indexes, const IndexDefinitions& definitions,
                                       const RecordId& id, std::string_view text, const Fields& fields,
                                       const Fields& old_fields);

/// `held` is from Content::holding(), or null.
std::optional<RecordImage> document_image(const ContentPtr& held);

class DocumentTransaction final : public Transaction {
 public:
  /// With a null `locked`, it only prestages.
  DocumentTransaction(DurableTree& tree, IndexReader& indexes, FormerVersions& former, Ownership owner,
                      std::size_t size, const LockedDocuments* locked);
  /// From now on it takes over what `ahead` has prestaged, where that is still right.
  void follow(DocumentTransaction& ahead);

  void give_up_unique_values(const RecordId& id, std::string_view bytes) override;
  void keep_unique_values_taken() override { given_up_ = GivenUpValues::kStayTaken; }
  ContentPtr read(const RecordId& id) override;
  std::optional<RecordImage> image(const RecordId& /*id*/) override { return document_image(old_); }
  RecordImage put(const RecordId& id, const Put& change, std::string_view bytes) override;
  void keep(const RecordId& id, const AttributeChange& attributes) override;
  void remove(const RecordId& id) override;
  void prepare() override;
  [[nodiscard]] bool is_stale() const override;
  void finish() override;
  std::optional<Version> written(const RecordId& id, std::string_view bytes) override;

 private:
  enum class GivenUpValues : std::uint8_t { kAreFree, kStayTaken };

  /// Where the record that was read last stands in the indexes.
  struct OldEntries {
    Fields fields;
    IndexReader::Traces traces;  ///< In place of the fields, if it is corrupt.
  };

  /// All that a put needs to know of its bytes and of the record that it replaces.
  struct StagedPut {
    std::uint64_t fingerprint = 0;
    Fields fields;
    OldEntries old;
    Ownership owner{};
  };

  [[nodiscard]] OldEntries old_entries(const RecordId& id) const;
  void check_unique(const RecordId& id, std::string_view bytes, const Fields& fields,
                    const Fields& old_fields);
  void update_indexes(const RecordId& id, const Fields& fields, const OldEntries& old);
  void dress(const File& file, const RecordId& id, const Put& change,
             const std::optional<Ownership>& old) const;

  const Directory& root_;
  const DocumentPaths& paths_;
  Ownership owner_;
  const LockedDocuments* locked_;
  IndexReader& indexes_;
  FormerVersions& former_;
  IndexDefinitions definitions_;
  Staging staging_;
  IndexUpdate update_;
  GivenUpValues given_up_ = GivenUpValues::kAreFree;
  DocumentTransaction* ahead_ = nullptr;
  std::unordered_map<RecordId, StagedPut> puts_;
  /// Ahead of the lock, the records are written side by side with the lists.
  std::vector<std::function<void()>> unwritten_;
  Instant prepared_;
  ContentPtr old_;  // What read() returned last.
  /// Unique values that changed hands in this transaction, by field and key; empty if given up.
  std::map<std::pair<std::string, std::string>, std::optional<RecordId>> new_holders_;
};

}  // namespace storhfs
