#pragma once

#include <map>

#include "engine/collection/merging.h"
#include "engine/collection/presentation.h"
#include "engine/format/record_id.h"
#include "engine/os/os.h"
#include "engine/util/sweeper.h"
#include "fusefs/save/base_choice.h"

namespace storhfs {

using ProcessPtr = std::shared_ptr<ProcessBases>;

/// Remembers, for each process, the versions of records that it has read or saved, so that its saves can be
/// merged. Each process has a share of its own, so one that reads every record drops only its own bases.
/// Thread-safe.
class Bases : Pinned {
 public:
  static constexpr std::uint64_t kMostBytesOfOne = std::uint64_t{8} << 20U;
  static constexpr std::uint64_t kMostBytes = std::uint64_t{64} << 20U;

  /// Under kOverwrite it remembers nothing.
  Bases(const Os& os, ConflictRule rule) : os_(os), rule_(rule) {}

  /// A field's file has bases of its own, since its text is no version of the record.
  static BaseKey key_of(std::string_view directory, const RecordId& id,
                        const Presentation& presentation = {});
  /// Null for a caller without a pid. The process's bases outlast it for as long as the result is held.
  [[nodiscard]] ProcessPtr process(pid_t thread) { return process_at(thread, os_.now()); }
  [[nodiscard]] std::uint64_t bytes();

  /// It counts at once. The work is left to file_read(), or to the next call that needs it.
  void read(pid_t thread, BaseKey key, std::shared_ptr<OpenVersion> version);
  /// Call it after the reply to an open, so that the reader does not wait for it.
  void file_read();
  using Removal = Sightings::Removal;
  void removed(pid_t thread, BaseKey key, const ContentPtr& version, Removal removal);

  // The process may be null.
  [[nodiscard]] BaseChoice choose(const ProcessPtr& process, BaseKey key, std::string_view bytes, Route route,
                                  Instant offered);
  /// `submitted` is what it handed over, since its buffer lacks any merged fields.
  void saved(const ProcessPtr& process, BaseKey key, ContentPtr submitted, Sightings::Origin origin);
  /// Its last save was acknowledged, and did not reach the store after all.
  void unsaved(const ProcessPtr& process, BaseKey key, const ContentPtr& earlier_base);
  void refused(const ProcessPtr& process, BaseKey key);

 private:
  struct Thread {
    std::weak_ptr<ProcessBases> process;
    /// Until then its id is not checked again: ids are not used anew so soon.
    Instant trusted_until;
  };

  struct Read {
    ProcessPtr reader;
    BaseKey key;
    Sightings::Seen seen;
  };

  ProcessPtr process_at(pid_t thread, Instant now);
  void file_read_locked() REQUIRES(mutex_);
  void change(ProcessBases& process, BaseKey key, FunctionRef<void(Sightings&)> edit) REQUIRES(mutex_);
  void drop_ended() REQUIRES(mutex_);

  const Os& os_;
  ConflictRule rule_;
  Mutex mutex_;
  std::unordered_map<pid_t, Thread> threads_ GUARDED_BY(mutex_);
  Sweeper thread_sweeper_ GUARDED_BY(mutex_);
  std::map<ProcessId, ProcessPtr> processes_ GUARDED_BY(mutex_);
  std::optional<Read> unfiled_ GUARDED_BY(mutex_);
  Instant next_sweep_ GUARDED_BY(mutex_);
  std::size_t sweep_at_size_ GUARDED_BY(mutex_) = 0;
  std::uint64_t bytes_ GUARDED_BY(mutex_) = 0;
};

}  // namespace storhfs
