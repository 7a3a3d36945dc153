#pragma once

#include "fusefs/save/flusher.h"
#include "fusefs/save/put_backs.h"
#include "fusefs/save/refusals.h"
#include "fusefs/save/submission.h"
#include "fusefs/save/write_options.h"

namespace storhfs {

/// Takes what is written to one directory's records and description, and commits it, adds it to the batch or
/// refuses it. Its callers hold the name's lock. Thread-safe.
class SavePipeline : Pinned {
 public:
  SavePipeline(DirectoryWriter& writer, Overlay& overlay, Flusher& flusher, Refusals& refusals,
               const WriteOptions& options)
      : writer_(writer), overlay_(overlay), flusher_(flusher), refusals_(refusals), options_(options) {}

  /// Throws EACCES.
  void require_write(const Caller& caller, const SavedName& name);
  void require_size(std::uint64_t size) const { require_record_size(size, options_.max_record_size); }
  /// What the mount shows of a record; null if there is none.
  [[nodiscard]] ContentPtr current(const RecordId& id);

  /// Throws what save() would, as far as that can be told without the lock.
  void check(const SavedName& name, std::string_view bytes);
  /// If it throws an Error and the writer will not go on, call refuse().
  Saved save(const Caller& caller, const SavedName& name, const Submission& submission);
  void set_attributes(const Caller& caller, const SavedName& name, const AttributeChange& attributes);

  /// Keeps the bytes and the reason, and returns the refusal's name. `base` is the hash of the version that
  /// the writer began from.
  std::string refuse(const SavedName& name, const Submission& submission, const Error& error,
                     std::optional<std::uint64_t> base = std::nullopt);
  /// The same for a change that was acknowledged already.
  void refuse_late(const PendingChange& change, const Error& error);
  /// A later save has made the refusal needless.
  void withdraw(const std::string& refusal) { refusals_.remove(refusal); }

  void backed_up(const RecordId& id, std::string_view bytes) { put_backs_.backed_up(id, bytes, os().now()); }

 private:
  /// A record's unique values, and the records whose pending changes will free some of them.
  struct Claims {
    std::vector<UniqueClaim> values;
    std::vector<RecordId> in_the_way;
  };

  [[nodiscard]] Os& os() const { return writer_.root().os(); }
  Claims claims_of(CollectionWriter& engine, const RecordId& id, std::string_view text);
  /// The stored record, if these bytes put it back unchanged. Throws EBUSY if they would undo a change.
  ContentPtr check_put_back(const RecordId& id, std::string_view bytes);
  std::string plain_text(std::string_view bytes) const;
  Saved append(const Caller& caller, const RecordId& id, const Submission& submission);
  Saved save_description(const Caller& caller, const Submission& submission);
  std::optional<Saved> add_to_batch(const Caller& caller, const RecordId& id, const Put& put);
  Saved commit(const Caller& caller, const RecordId& id, Put put, const Expected& expected);
  /// The owner and mode that the name has, or would get.
  FileStat usual_stat(CollectionWriter& engine, const SavedName& name);
  std::string keep(const SavedName& name, const Submission& submission, const Error& error);

  DirectoryWriter& writer_;
  Overlay& overlay_;
  Flusher& flusher_;
  Refusals& refusals_;
  const WriteOptions& options_;
  PutBacks put_backs_;
};

}  // namespace storhfs
