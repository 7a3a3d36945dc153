#pragma once

#include <atomic>
#include <deque>
#include <string>
#include <vector>

#include "engine/durable/durable_tree.h"
#include "engine/durable/kept_rights.h"
#include "engine/os/caller.h"
#include "engine/os/content.h"
#include "engine/util/log.h"
#include "engine/util/mutex.h"
#include "fusefs/save/limits.h"
#include "fusefs/save/refused_edit.h"

namespace storhfs {

/// One refused save, and who may see how much of it.
struct Refusal {
  std::string name;
  /// For `errors`. It tells of no other record.
  std::string line;
  /// Of the record, which need not exist. They always have a `file`.
  KeptRights rights;
  /// A line that quotes other records, for those who may read all of `quoted` too.
  std::string full_line;
  std::vector<KeptRights> quoted;
  std::uint64_t size = 0;
  ContentPtr in_memory;
  /// Of its RefusedEdit, and those bytes if they are not on disk.
  std::uint64_t edit_size = 0;
  std::string edit_in_memory;

  /// The name of the file that was refused.
  [[nodiscard]] std::string_view file() const { return std::string_view(name).substr(name.find('-') + 1); }
  /// Whether `rejected/` has it. A record's change that had no bytes, such as a removal, is an empty file
  /// there.
  [[nodiscard]] bool is_kept() const;
  /// Whose the kept bytes are in the mount.
  [[nodiscard]] Ownership owner() const { return rights.file.value_or(Ownership()); }
  [[nodiscard]] const std::string& line_for(const Caller& caller, const Directory& root) const;

  /// The text of its file in `rights/`.
  [[nodiscard]] std::string rights_text() const;
  void take_rights_text(std::string_view text);
};

/// The saves that were refused: why, and the bytes. They are kept in the state directory, or in memory if
/// that cannot be written, and each is shown only to those who may read its record.
class Refusals : Pinned {
 public:
  struct Subject {
    std::string path;          ///< In the mount.
    std::string backing_path;  ///< Of the record, which need not exist.
    Ownership owner;
    RefusedEdit edit;
  };

  Refusals(DurableTree& tree, Log& log, std::string mount_point = {})
      : tree_(tree), log_(log), mount_point_(std::move(mount_point)) {}

  /// Returns the refusal's name in `rejected/`.
  std::string add(const Subject& subject, std::string_view bytes, const Error& error);
  void remove(const std::string& name);
  /// Only those that the caller may read. Returns how many.
  std::size_t remove_if(const Caller& caller, FunctionRef<bool(const Refusal&)> matches);

  /// Since the mount began, also those that are gone again.
  [[nodiscard]] std::uint64_t added() const { return added_; }

  [[nodiscard]] std::string errors_text(const Caller& caller);
  /// Those that `rejected/` shows to the caller, by name.
  [[nodiscard]] std::vector<Refusal> kept(const Caller& caller);
  [[nodiscard]] std::vector<std::string> names(const Caller& caller);
  /// Null if there is none that the caller may read.
  [[nodiscard]] ContentPtr open(const Caller& caller, std::string_view name);
  // Both throw ENOENT.
  [[nodiscard]] RefusedEdit edit_of(const Caller& caller, std::string_view name);
  /// Without the file, the place in it, and what to do next.
  [[nodiscard]] std::string reason_of(const Caller& caller, std::string_view name);

 private:
  void load() REQUIRES(mutex_);
  const Refusal& require(const Caller& caller, std::string_view name) REQUIRES(mutex_);
  /// False if another mount has taken its name.
  [[nodiscard]] bool keep_on_disk(const Refusal& refusal, std::string_view bytes,
                                  std::string_view edit) const;
  /// The end of its reason.
  [[nodiscard]] std::string way_on(const Refusal& refusal) const;
  void remove_from_disk(const std::string& name) const;
  void make_room(std::uint64_t size) REQUIRES(mutex_);

  DurableTree& tree_;
  Log& log_;
  std::string mount_point_;
  std::atomic<std::uint64_t> added_ = 0;
  Mutex mutex_;
  bool loaded_ GUARDED_BY(mutex_) = false;
  WallTime last_time_ GUARDED_BY(mutex_);
  std::deque<Refusal> refusals_ GUARDED_BY(mutex_);  // Oldest first.
};

}  // namespace storhfs
