#pragma once

#include "engine/bulk/bulk_target.h"
#include "engine/bulk/group_commit.h"
#include "engine/history/former_rights.h"
#include "fusefs/holds/authors.h"
#include "fusefs/holds/save_plan.h"
#include "fusefs/holds/submission.h"
#include "fusefs/holds/write_options.h"
#include "fusefs/pending/flusher.h"
#include "fusefs/save/ledger_rights.h"
#include "fusefs/save/refusals.h"

namespace storhfs {

/// Takes what is written to one directory's records and description, and commits it, adds it to the batch or
/// refuses it. Its callers hold the name's lock. Thread-safe.
class SavePipeline : Pinned {
 public:
  SavePipeline(DirectoryWriter& writer, History& history, Overlay& overlay, Flusher& flusher,
               Refusals& refusals, Authors& authors, const WriteOptions& options)
      : writer_(writer),
        history_(history),
        overlay_(overlay),
        flusher_(flusher),
        refusals_(refusals),
        authors_(authors),
        options_(options) {}

  [[nodiscard]] ConflictRule conflict_rule() const { return options_.conflict; }
  [[nodiscard]] LedgerRights& ledger_rights() { return ledger_rights_; }
  /// Throws EACCES.
  void require_write(const Caller& caller, const RecordOrDescription& name);
  void require_size(std::uint64_t size) const { require_record_size(size, options_.max_record_size); }
  /// What the mount shows of a record; null if there is none.
  [[nodiscard]] ContentPtr current(const RecordId& id);

  /// For a file that is created with the mode `asked`. Empty unless that shuts out the group or the others.
  [[nodiscard]] std::optional<mode_t> private_mode(const RecordOrDescription& name, mode_t asked);

  /// Throws what save() would, as far as that can be told without the lock.
  void check(const RecordOrDescription& name, const Submission& submission);
  /// If it throws an Error and the writer will not go on, call refuse().
  Saved save(const Caller& caller, const RecordOrDescription& name, const Submission& submission);
  /// Commits a put at once, after the pending changes that bear on it. Throws unless it succeeds or is a
  /// Conflict.
  Outcome commit(const Caller& caller, const Mutation& mutation);
  void set_attributes(const Caller& caller, const RecordOrDescription& name,
                      const AttributeChange& attributes);

  /// Keeps the bytes and the reason, and returns the refusal's name.
  std::string refuse(const RecordOrDescription& name, const Submission& submission, const Error& error);
  /// The same for a change that was acknowledged already.
  void refuse_late(const PendingChange& change, const Error& error);
  /// A later save has made the refusal needless.
  void withdraw(const std::string& refusal) { refusals_.remove(refusal); }

  /// The record, or the job in whichever state.
  [[nodiscard]] CurrentRecord find(const RecordId& id);
  /// What the directory was at the last look. Only a late description changes that.
  [[nodiscard]] Site site() {
    const auto last = writer_.last_site();
    return last ? *last : writer_.current()->site();
  }

 private:
  /// A record's unique values, and the records whose pending changes will free some of them.
  struct Claims {
    std::vector<UniqueClaim> values;
    std::vector<RecordId> in_the_way;
  };

  /// A save, judged against one version of the record.
  struct Judged {
    Put put;
    Expected expected = Expected::anything();
    /// Both are empty if the bytes replace whatever is there.
    std::optional<SavePlan> plan;
    std::optional<CurrentRecord> stored;
  };

  [[nodiscard]] Os& os() const { return writer_.root().os(); }
  Claims claims_of(CollectionWriter& engine, const RecordId& id, std::string_view text, const Put& put);
  std::string plain_text(std::string_view bytes) const;
  ProcessPtr writer_of(const Submission& submission);
  SaveCase case_of(const RecordId& id, const Submission& submission);
  [[nodiscard]] Put put_of(const Submission& submission) const;
  Judged judge(const RecordId& id, const Submission& submission);
  ContentPtr as_stored(const RecordId& id, const ContentPtr& text, const Presentation& presentation);
  void accept(const RecordId& id, const Submission& submission, const Judged& judged,
              const std::optional<FileStat>& replaced, const Saved& saved);
  /// Checks the record that committing `put` now would store.
  Claims foresee(const RecordId& id, const Put& put);
  void require_still_here(const RecordId& id, const Submission& submission);
  void check_field(const RecordId& id, const Submission& submission);
  Saved save_record(const Caller& caller, const RecordId& id, const Submission& submission,
                    const Provenance& provenance);
  Saved append(const Caller& caller, const RecordId& id, const Submission& submission,
               const Provenance& provenance);
  /// Throws unless the bytes are one that may replace the current one.
  Description description_of(const Submission& submission);
  Saved save_description(const Caller& caller, const Submission& submission, const Provenance& provenance);
  std::shared_ptr<CollectionWriter> engine_to_batch_for(const Submission& submission, const Judged& judged);
  std::optional<Saved> add_to_batch(const Caller& caller, const RecordId& id, const Submission& submission,
                                    const Judged& judged, const OperationPtr& operation);

  /// The owner and mode that the name has, or would get.
  FileStat usual_stat(CollectionWriter& engine, const RecordOrDescription& name);
  RefusedEdit edit_of(const RecordId& id, const Submission& submission, const Error& error);
  /// Set if the submitter itself has removed the record at once, and it is still gone.
  std::optional<SessionHold::Removal> own_removal(const RecordId& id, const Submission& submission);
  /// Set if there is no such document, and the last one was private.
  std::optional<Ownership> former_rights(const RecordId& id, const Submission& submission);
  void put_back(const RecordId& id, const Submission& submission);
  std::string keep(const RecordOrDescription& name, const Submission& submission, const Error& error,
                   RefusedEdit edit);

  DirectoryWriter& writer_;
  History& history_;
  GroupCommit group_{writer_};
  Overlay& overlay_;
  Flusher& flusher_;
  Refusals& refusals_;
  Authors& authors_;
  const WriteOptions& options_;
  FormerRights former_rights_{writer_.root(), writer_.path()};
  LedgerRights ledger_rights_{writer_, authors_};
};

}  // namespace storhfs
