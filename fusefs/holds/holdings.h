#pragma once

#include <unordered_map>

#include "engine/collection/mutation.h"
#include "engine/format/engine_layout.h"
#include "engine/os/os.h"
#include "engine/util/sweeper.h"
#include "fusefs/holds/holder.h"
#include "fusefs/holds/limits.h"

namespace storhfs {

/// What the mount knows of a save's writer and its file.
struct Recollection {
  std::optional<ProcessHold> process;
  /// Of the record; but with the versions of a field's file, if the session has opened that.
  std::optional<SessionHold> session;
  bool has_field_texts = false;
  /// What the process says that it has loaded.
  ContentPtr loaded;
  std::shared_ptr<const Caller> loaded_by;
  bool is_anonymous = false;
};

/// What a save that succeeds means for the holds.
struct Acceptance {
  enum class Kind : std::uint8_t {
    kChange,
    kSameValues,  ///< The store had its values already.
    kPutBack,     ///< After a refusal, it wrote back what it had read for a backup.
    kNothing,
  };

  Kind kind = Kind::kChange;
  /// Empty if the writer is to hold nothing.
  std::optional<HeldVersion> save;
  FieldValues written;
  /// Whether `written` is all of a new record, which replaces nothing that could be taken back.
  bool creates = false;
  VersionStep step;
};

/// What each process and each session holds of the records that it has opened and saved. Each has a share of
/// its own, so one that reads every record drops only its own holds.  Thread-safe.
///
/// The kernel serves most reads from its cache, where we cannot see them, so an open counts as a read. Real
/// tools need these additions to the rule:
/// - A scratch file keeps its writer's holds alive: in `jq . R > tmp && mv tmp R`, jq has ended by the
///   rename.
/// - An open that is copied unchanged to a scratch file is not held, unless it is the only one, and
///   renaming the copy back does nothing: an editor's backup, and `sed -i` without a match.
/// - Writing a backup back after a refusal does nothing: vim and emacs restore the file when a save fails.
/// - A value that the process itself last stored never counts as left alone: a heartbeat.
/// - After a refused rename, the same bytes are refused once more: sponge and shutil.move fall back to
///   copying.
/// - While a record is removed, the version that the session removed counts as stored: git and tar unlink
///   first.
/// Two simpler rules each revert the application's write: letting a second save win a doubt, and taking an
/// open after a refusal for a reload.
class Holdings : Pinned {
 public:
  enum class Opens : std::uint8_t { kHeld, kIgnored };

  Holdings(const Os& os, Opens opens) : os_(os), opens_(opens) {}

  /// Its holds outlast the process for as long as the result is kept.
  [[nodiscard]] ProcessPtr process(CallerId caller) { return process_at(caller, os_.now()); }
  /// The same for one that writes.
  [[nodiscard]] ProcessPtr writer(CallerId caller);
  [[nodiscard]] std::uint64_t bytes();

  /// It counts at once. The work is left to file_open(), or to the next call that needs it.
  void opened(CallerId caller, FileVersion opened);
  /// Call it after the reply to an open, so that the reader does not wait for it.
  void file_open();
  /// What the process opened last, if it has that open still.
  [[nodiscard]] std::optional<FileVersion> open_file(const ProcessPtr& process);
  /// For a version that has reached the session in another way than by an open.
  void opened_in_session(const ProcessPtr& process, HoldKey key, const HeldVersion& version);
  /// The process has made an unchanged copy of it.
  void backed_up(const ProcessPtr& process, const FileVersion& original);
  /// An editor says on which text its next save is based. Null takes that back.
  void loaded(const Caller& caller, const RecordId& id, const ContentPtr& text);

  void removed(const ProcessPtr& process, HoldKey key, SessionHold::Removal removal);
  [[nodiscard]] std::optional<SessionHold::Removal> removal_by(const ProcessPtr& process, HoldKey key);
  /// Whether it was refused a save for which it has a backup. An editor then removes the file, and renames
  /// that.
  [[nodiscard]] bool is_about_to_put_back(const ProcessPtr& process, HoldKey key);
  void moved_job(const ProcessPtr& process, HoldKey key, const std::string& state);
  /// A job that is done has no payload, and to its finisher that is no one else's change.
  void finished_job(const ProcessPtr& process, HoldKey key);

  [[nodiscard]] bool holds(const ProcessPtr& process, HoldKey key);
  /// The same, but with the benefit of the doubt where opens are ignored, or processes cannot be told apart.
  [[nodiscard]] bool may_have_opened(const ProcessPtr& process, HoldKey key);
  [[nodiscard]] Recollection recall(const ProcessPtr& process, const HoldKeys& keys);
  void accepted(const ProcessPtr& process, const HoldKeys& keys, const Acceptance& acceptance);
  /// Its last save was acknowledged, and did not reach the store after all.
  void unsaved(const ProcessPtr& process, HoldKey key, const std::optional<HeldVersion>& earlier);
  /// `conflicts` is null unless the rule refused the bytes for their values.
  void refused(const ProcessPtr& process, const HoldKeys& keys, std::string_view bytes,
               const FieldValues* conflicts);

  /// Tools fall back to copying when a rename fails, and git makes a new file anew. Neither must count as
  /// saving again. So these bytes are refused once more, unless they just have been, or there is no `reason`.
  void refuse_once_more(const ProcessPtr& process, HoldKey key, std::string_view bytes,
                        std::exception_ptr reason);
  void rethrow_if_refused(const ProcessPtr& process, HoldKey key, std::string_view bytes);

  void began_command(CallerId caller);
  /// Counts a change as the caller's session's, if the caller is a command.
  void changed_by(CallerId caller, const Site& site, const Mutation& mutation, const Applied& applied);

 private:
  friend class HoldingsCodec;

  struct Thread {
    std::weak_ptr<ProcessHolder> process;
    /// Until then its id is not checked again: ids are not used anew so soon.
    Instant trusted_until;
  };

  ProcessPtr process_at(CallerId caller, Instant now);
  ProcessPtr enter(ProcessFacts facts, SessionId session) REQUIRES(mutex_);
  std::shared_ptr<SessionHolder> enter(SessionId session) REQUIRES(mutex_);
  void file_open_locked() REQUIRES(mutex_);
  template <typename Hold, typename Edit>
  void change(HoldTable<Hold>& table, HoldKey key, const Edit& edit) REQUIRES(mutex_);
  template <typename Hold, typename Edit>
  void change_if_known(HoldTable<Hold>& table, HoldKey key, const Edit& edit) REQUIRES(mutex_);
  void note_written(ProcessHolder& process, const HoldKeys& keys, const FieldValues* values,
                    const VersionStep& step) REQUIRES(mutex_);
  void keep_to_budget() REQUIRES(mutex_);
  void drop_ended() REQUIRES(mutex_);

  const Os& os_;
  Opens opens_;
  Mutex mutex_;
  std::unordered_map<pid_t, Thread> threads_ GUARDED_BY(mutex_);
  Sweeper thread_sweeper_ GUARDED_BY(mutex_);
  std::map<ProcessId, ProcessPtr> processes_ GUARDED_BY(mutex_);
  std::map<SessionId, std::shared_ptr<SessionHolder>> sessions_ GUARDED_BY(mutex_);
  std::optional<std::pair<ProcessPtr, FileVersion>> unfiled_ GUARDED_BY(mutex_);
  Instant next_sweep_ GUARDED_BY(mutex_);
  std::size_t sweep_at_size_ GUARDED_BY(mutex_) = 0;
  std::uint64_t bytes_ GUARDED_BY(mutex_) = 0;
};

}  // namespace storhfs
