#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>

#include "engine/os/scheduler.h"
#include "fusefs/save/pending_changes.h"
#include "fusefs/save/put_backs.h"
#include "fusefs/save/refusals.h"

namespace storhfs {

inline constexpr std::string_view kDescriptionName = ".collection.json";

enum class CommitMode : std::uint8_t { kStrict, kBatch };

struct WriteOptions {
  Duration unlink_delay = std::chrono::seconds(1);
  CommitMode commit = CommitMode::kStrict;
  std::uint64_t max_record_size = std::uint64_t{64} << 20U;
  WriterOptions writer;
};

/// What all editors share.
struct EditorServices {
  Store& store;
  const WriteOptions& options;
  Refusals& refusals;
  Scheduler& scheduler;
};

/// Every change that the mount makes to the records of one directory goes through here. Thread-safe.
class Editor : Pinned {
 public:
  /// Told of records that now show differently.
  using Observer = std::function<void(const std::vector<RecordId>& records, bool listing_changed)>;
  enum class When : std::uint8_t { kAsConfigured, kNow };
  struct How {
    When when;
    bool is_edit;  ///< As in Mutation.
  };

  Editor(const EditorServices& services, std::string path) : services_(services), path_(std::move(path)) {}

  void observe(Observer observer);
  [[nodiscard]] const EditorServices& services() const { return services_; }
  [[nodiscard]] const PendingChanges& pending() const { return pending_; }
  /// For the engine that the directory has now; a plain one would become a document collection.
  [[nodiscard]] std::shared_ptr<CollectionWriter> writer();
  /// Throws EACCES.
  void require_write(const Caller& caller, const SavedName& saved_name);

  void require_size(std::uint64_t size) const;
  /// Throws what save() would, as far as that can be told without the lock.
  void check(const SavedName& saved_name, const std::string& bytes);
  /// Whoever catches its failure calls refuse().
  void save(const Caller& caller, const SavedName& saved_name, const std::string& bytes,
            const AttributeChange& attributes, const How& how);
  /// Returns the refusal's name. `base` is the version that the save began from.
  std::string refuse(const SavedName& saved_name, std::string_view bytes, const AttributeChange& attributes,
                     const Error& error, const ContentPtr& base = nullptr);
  void set_attributes(const Caller& caller, const SavedName& saved_name, const AttributeChange& attributes);
  void backed_up(const SavedName& saved_name, std::string_view bytes) {
    put_backs_.backed_up(saved_name, bytes, now());
  }

  void remove(const Caller& caller, const RecordId& id);
  /// At once, since it is elsewhere now. Throws EBUSY, and keeps it, if it is no longer the version `moved`.
  void remove_moved(const Caller& caller, const RecordId& id, const FileStat& moved);
  void cancel_removal(const RecordId& id);
  /// To another part of the same collection, in one step.
  void move_to_state(const Caller& caller, const RecordId& id, Editor& target);
  /// Cancels the removal if someone else has written the record since.
  void notice_change(const RecordId& id);

  /// Carries out all saves, and removals too if `with_removals`.
  void flush(const Caller& caller, bool with_removals);
  /// All saves, and the removals that are due by `time`.
  void flush_until(const Caller& caller, Instant time);
  /// Throws, once, the first failure that came too late to report.
  void report_late_failure();
  /// Turns an empty collection into a plain directory.
  void dissolve(const Caller& caller);

 private:
  using Change = PendingChanges::Change;

  struct Vetted {
    std::vector<UniqueClaim> claims;
    std::vector<RecordId> in_the_way;
  };

  [[nodiscard]] Instant now() const { return services_.store.os().now(); }
  std::shared_ptr<CollectionWriter> writer_for(const Site& site);
  std::optional<FileStat> stored_stat(const SavedName& saved_name);
  /// The attributes that the name has, or would get.
  FileStat usual_stat(CollectionWriter& engine, const SavedName& saved_name);
  Vetted vet(CollectionWriter& engine, const RecordId& id, const std::string& text);
  std::string keep_refused(const SavedName& saved_name, std::string_view bytes,
                           const AttributeChange& attributes, const Error& error);
  bool drop_put_back(const SavedName& saved_name, const std::string& bytes);
  std::vector<RecordId> changes_in_the_way(const RecordId& id, const std::vector<UniqueClaim>& claims);
  void save_record(const Caller& caller, const RecordId& id, std::string text,
                   const AttributeChange& attributes, const How& how);
  void save_description(const Caller& caller, const Description& description,
                        const AttributeChange& attributes);
  void defer(Change change, Duration delay);
  void carry_out(const Caller& caller, FunctionRef<bool(const Change&)> matches);
  void fail_late(const Change& change, const std::exception_ptr& failure);
  void wake_at(Instant due);
  void tell(const std::vector<RecordId>& records, bool listing_changed);

  EditorServices services_;
  std::string path_;
  PendingChanges pending_;
  PutBacks put_backs_;
  std::atomic<std::uint64_t> finished_ = 0;  // Moves whenever changes stop being pending.

  std::mutex mutex_;  // Guards all below.
  std::condition_variable carried_out_;
  bool carrying_out_ = false;
  Observer observer_;
  std::shared_ptr<CollectionWriter> writer_;
  Instant wakes_at_ = kNever;
  std::optional<Error> late_failure_;
};

}  // namespace storhfs
