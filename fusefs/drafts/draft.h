#pragma once

#include "engine/json/json_tokens.h"
#include "engine/util/log.h"
#include "fusefs/drafts/draft_bytes.h"
#include "fusefs/drafts/draft_target.h"
#include "fusefs/drafts/name_locks.h"

#include <functional>
#include <variant>

namespace storhfs {

/// What the drafts of a mount share.
struct DraftServices {
  NameLocks& names;
  DraftBudget& budget;
  const Os& os;
  Log& log;
  std::uint64_t max_record_size;
};

/// A record while someone writes it. Nobody else sees these bytes until a save. Thread-safe.
///
///     from            write     truncate to 0   save       failed save   failed write
///     kClean          kEdited   kEdited         -          -             kSpoiled
///     kNew, kEmptied  kEdited   kEdited         (fails)    kRefused      kSpoiled
///     kEdited         kEdited   kEdited         kClean     kRefused      kSpoiled
///     kRefused        kEdited   kEdited         kClean     kRefused      kSpoiled
///     kSpoiled        kStrayed  kEdited         (fails)    kSpoiled      -
///     kStrayed        kStrayed  kEdited         (fails)    kSpoiled      -
///
/// In kRefused and kSpoiled, `rejected/` has the bytes as they are. From any other state but kClean, the last
/// close puts them there. A draft has one refusal, for its latest bytes, and a save withdraws it.
class Draft : public std::enable_shared_from_this<Draft>, Pinned {
 public:
  enum class State : std::uint8_t {
    kClean,    ///< The target has these bytes, or had them.
    kNew,      ///< Created, and not yet written.
    kEmptied,  ///< Opened with O_TRUNC, and not yet written. Shells close a file once in this state.
    kEdited,
    kRefused,
    kSpoiled,  ///< A write has failed, so the bytes are not what the writer meant.
    kStrayed,  ///< Spoiled, and the writer has gone on regardless.
  };
  enum class Opening : std::uint8_t { kAsItIs, kTruncated };
  /// Whether bytes that are merely unfinished are an error yet.
  using IsFinal = FunctionRef<bool()>;

  /// `base` is what the name holds; null if it is new or cannot be read. `stat` is what the file is to show.
  Draft(const DraftServices& services, NameLocks::Key key, std::shared_ptr<DraftTarget> target,
        ContentPtr base, const FileStat& stat, Presentation presentation = {});

  /// Set it before the draft is shared. It is called when stat() changes by other means than a write.
  void on_new_stat(std::function<void()> observer) { on_new_stat_ = std::move(observer); }

  [[nodiscard]] const Presentation& presentation() const { return presentation_; }
  [[nodiscard]] State state() const;
  [[nodiscard]] FileStat stat() const;
  /// The one that the next save is to bring along, if any.
  [[nodiscard]] std::optional<Acl> chosen_acl() const;
  /// Whether it is an open, new file that still has its name, and has not yet been saved or refused.
  [[nodiscard]] bool is_unsaved_file() const;

  /// The thread that opened it first.
  [[nodiscard]] pid_t opener() const;

  /// `flags` are open's.
  void open(CallerId opener, int flags);
  /// The last close keeps what was never saved, as a refusal.
  void close();

  std::string read(CallerId reader, std::uint64_t offset, std::uint64_t size);
  /// Throws once the bytes can no longer become a record, since many tools ignore an error from close.
  void write(CallerId writer, std::optional<std::uint64_t> offset_unless_appending, std::string_view bytes);
  void truncate(std::uint64_t size);
  void set_attributes(const Caller& caller, AttributeChange change);
  /// For a file that is being created. A later chmod takes its place.
  void choose_mode(mode_t mode);

  /// For a close: saves what was written, if anything.
  void save_written(const Caller& caller, IsFinal is_final);
  /// After a write that must be durable: saves and syncs the bytes if they are a record by now.
  void sync_if_whole(const Caller& caller);
  /// For an fsync.
  void sync(const Caller& caller);
  /// Starts again from the current version, unless that would drop something that was written.
  void renew(const Caller& caller);

  // The caller of these two holds the name's lock.
  void follow(std::shared_ptr<DraftTarget> target);
  /// The file has lost its name. From now on a save is refused with ESTALE and this reason.
  void orphan(std::string reason);

 private:
  /// How the bytes came about since they were last empty or saved.
  enum class Growth : std::uint8_t {
    kAppended,  ///< Only through O_APPEND, so they can go after any version.
    kInOrder,   ///< No byte was overwritten, so a mistake will stay.
    kOverwritten,
  };
  enum class Start : std::uint8_t {
    kNewFile,
    kRecord,
    kEmptiedRecord,  ///< The bytes owe nothing to the version that was opened.
  };
  /// Finds the write that completes the text, among those that go on from the start.
  struct Progress {
    JsonScanner scanner;
    std::uint64_t offset = 0;
    std::int64_t depth = 0;

    /// Returns whether these bytes close the outermost bracket.
    bool add(std::uint64_t at, std::string_view bytes);
  };

  /// A new file is unsettled until it is first saved or refused.
  enum class Age : std::uint8_t { kUnsettled, kSettled };

  DraftBytes& bytes() REQUIRES(mutex_);
  void start_from(ContentPtr base) REQUIRES(mutex_);
  void empty_out() REQUIRES(mutex_);
  void changed() REQUIRES(mutex_);
  void check(std::uint64_t size = UINT64_MAX) REQUIRES(mutex_);
  void check_early(std::string_view written, bool completes) REQUIRES(mutex_);
  void check_written_over() REQUIRES(mutex_);
  [[nodiscard]] Submission submission() const REQUIRES(mutex_);
  void save(const Caller& caller, IsFinal is_final) REQUIRES(mutex_);
  void take_saved(const Saved& saved) REQUIRES(mutex_);
  void refuse(const Error& error) REQUIRES(mutex_);
  [[noreturn]] void spoil(const Error& error) REQUIRES(mutex_);
  [[nodiscard]] bool is_spoiled() const REQUIRES(mutex_) {
    return state_ == State::kSpoiled || state_ == State::kStrayed;
  }

  const DraftServices services_;
  const NameLocks::Key key_;
  const Presentation presentation_;
  std::function<void()> on_new_stat_;

  mutable Mutex mutex_;  // Taken after the name's lock, and held during a save.
  std::shared_ptr<DraftTarget> target_ GUARDED_BY(mutex_);
  std::optional<std::string> orphaned_because_ GUARDED_BY(mutex_);
  State state_ GUARDED_BY(mutex_) = State::kNew;
  Age age_ GUARDED_BY(mutex_) = Age::kUnsettled;
  std::size_t handles_ GUARDED_BY(mutex_) = 0;
  CallerId opener_ GUARDED_BY(mutex_);
  bool is_exclusive_ GUARDED_BY(mutex_) = false;
  bool is_made_anew_ GUARDED_BY(mutex_) = false;
  FileStat stat_ GUARDED_BY(mutex_);
  AttributeChange chosen_ GUARDED_BY(mutex_);

  /// The version that the draft began from, until it is first saved.
  ContentPtr opened_ GUARDED_BY(mutex_);
  Start start_ GUARDED_BY(mutex_) = Start::kNewFile;
  /// What was read through it, or saved since.
  ContentPtr read_ GUARDED_BY(mutex_);
  std::optional<CallerId> writer_ GUARDED_BY(mutex_);
  ProcessPtr writing_process_ GUARDED_BY(mutex_);
  /// Of the last save, until the file is opened again or written from its start.
  OperationPtr operation_ GUARDED_BY(mutex_);
  Progress progress_ GUARDED_BY(mutex_);
  std::uint64_t base_size_ GUARDED_BY(mutex_) = 0;
  std::optional<DraftBytes> bytes_ GUARDED_BY(mutex_);  // Copied from the base when first needed.
  Growth growth_ GUARDED_BY(mutex_) = Growth::kAppended;
  std::uint64_t bytes_checked_ GUARDED_BY(mutex_) = 0;

  std::exception_ptr spoiled_by_ GUARDED_BY(mutex_);
  /// If the rule for saves has refused these bytes. Another close of the same file is not saving again.
  std::exception_ptr overruled_by_ GUARDED_BY(mutex_);
  std::string refusal_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
