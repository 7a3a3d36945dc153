#pragma once

#include <atomic>
#include <map>
#include <memory>
#include "engine/collection/collection.h"
#include "engine/collection/findings.h"
#include "engine/ledger/replay.h"
#include "engine/util/mutex.h"

namespace storhfs {

/// Whether a root may still change, or is a snapshot.
enum class Liveness : std::uint8_t { kLive, kFrozen };

/// One log or queue, for all who read and write it here. Nothing is read until a record is asked for.
/// Thread-safe.
///
/// It keeps each record's file, offset and checksum, and reads the line again at each open. While the files
/// only grow, it goes on from where it stopped. After a compaction it replays from the start.
class Ledger : Pinned {
 public:
  /// While someone holds an inbox, the ledger keeps what has changed in one state since they last asked.
  struct Inbox {};
  struct Found {
    StateNumber state;
    FileStat stat;
    std::string path;  ///< Of the file that holds it.
  };
  /// Where a writer goes on.
  struct Tail {
    std::string path;
    std::uint64_t good_size;
    bool lacks_newline;
  };

  Ledger(const Directory& root, Findings& findings, std::unique_ptr<LedgerFormat> format, Liveness liveness)
      : root_(root),
        findings_(findings),
        format_(std::move(format)),
        liveness_(liveness),
        replay_(root, *format_) {}

  [[nodiscard]] LedgerFormat& format() const { return *format_; }
  [[nodiscard]] bool is_loaded() const { return loaded_; }
  [[nodiscard]] LiveIds& ids(StateNumber state);
  [[nodiscard]] LiveIds::Bookmark bookmark(StateNumber state) { return ids_.at(state).bookmark(); }

  /// As of the last look at the files.
  [[nodiscard]] std::optional<Found> find(const RecordId& id);
  [[nodiscard]] std::optional<LedgerRecord> record_of(const RecordId& id);
  /// The file that holds the record, or would; without an id, the defining file.
  [[nodiscard]] std::string file_of(const std::optional<RecordId>& id);
  /// The defining file's, with no right in its mode that another file lacks. A restore gives that mode to
  /// all.
  [[nodiscard]] FileStat description_stat();
  // These two look again, the first only if the record is not in that state.
  [[nodiscard]] std::optional<Found> find(StateNumber state, const RecordId& id);
  [[nodiscard]] ContentPtr open(StateNumber state, const RecordId& id);

  /// As of the last look, too.
  [[nodiscard]] BulkRead bulk_read(StateNumber state);
  void catch_up(const Replay::Scrutiny& scrutiny = {});
  /// Throws EIO if records may be missing.
  void require_complete();
  /// Looks again, and throws EIO if anything is wrong that appending could make worse.
  Tail require_sound(bool locked);

  [[nodiscard]] std::shared_ptr<Inbox> subscribe(StateNumber state);
  /// Looks again and empties the inbox. Empty, without waiting, while nothing has been read.
  [[nodiscard]] std::optional<DirectoryChange> collect(const Inbox& inbox, const Replay::Scrutiny& scrutiny);
  [[nodiscard]] bool listing_changed(const Inbox& inbox);

 private:
  struct Subscriber {
    std::weak_ptr<const Inbox> inbox;
    StateNumber state;
    DirectoryChange change;
  };
  using Subscribers = std::map<const Inbox*, Subscriber>;

  void load_once() REQUIRES(mutex_);
  void report_problems() REQUIRES(mutex_);
  void replay_to(Subscribers& subscribers, const Replay::Scrutiny& scrutiny) REQUIRES(mutex_);
  void catch_up_locked(const Replay::Scrutiny& scrutiny) REQUIRES(mutex_);
  [[nodiscard]] std::optional<Found> find_locked(const RecordId& id) const REQUIRES(mutex_);
  [[nodiscard]] std::optional<std::string> read_data(const LedgerRecord& record,
                                                     const std::optional<File>& file) const;

  const Directory& root_;
  Findings& findings_;
  std::unique_ptr<LedgerFormat> format_;
  Liveness liveness_;
  std::array<LiveIds, kMostStates> ids_;
  std::atomic<bool> loaded_ = false;

  Mutex mutex_;
  Replay replay_ GUARDED_BY(mutex_);
  Subscribers subscribers_ GUARDED_BY(mutex_);
  std::vector<std::string> problems_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
