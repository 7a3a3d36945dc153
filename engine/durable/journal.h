#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "engine/durable/collection_lock.h"
#include "engine/durable/state_directory.h"
#include "engine/util/error.h"
#include "engine/util/mutex.h"
#include "engine/util/path.h"

namespace storhfs {

/// What a writer is in the middle of, in one collection. It is used only under the collection's lock, so an
/// intent found there is always that of a writer that died or failed, on whichever machine. That the file
/// exists at all says that temporary files may be left.
class Journal {
 public:
  struct Contents {
    std::string collection;
    std::optional<std::string> intent;
  };

  /// Creates it if need be.
  Journal(const StateDirectory& state, const std::string& collection, const Ownership& owner);

  /// An intent that was not written whole does not count: nothing was done on the strength of it.
  [[nodiscard]] const std::optional<std::string>& unfinished() const { return unfinished_; }
  /// Durable when it returns. `intent` has no line break.
  void begin(std::string_view intent) const;
  /// Need not be durable, since carrying out an intent twice does no harm.
  void finish() const;

  [[nodiscard]] static bool exists(const Directory& root, const std::string& collection);
  static void discard(const Directory& root, const std::string& collection);
  /// The collections that have a journal.
  static std::vector<std::string> collections(const Directory& root, FunctionRef<void(const Error&)> damaged);
  /// Throws EIO if the header is damaged or of another format.
  static Contents parse(std::string_view text, const std::string& path);

 private:
  std::string header_;
  File file_;
  std::optional<std::string> unfinished_;
};

/// A collection's lock with its journal, which exists for as long as this writer may leave anything behind.
/// Unlike storh it leaves no marker in writers/: the application would take one of another user or container
/// for a crash's, and sweep the whole collection.
class JournaledLock : Pinned {
 public:
  JournaledLock(DurableTree& tree, Site site) : tree_(tree), site_(std::move(site)) {}
  ~JournaledLock();

  // Both do `work` under the lock, and give it the ownership that new files are to get.
  void with_journal(const Caller& caller, FunctionRef<void(const Ownership&, const Journal&)> work);
  void without_journal(const Caller& caller, FunctionRef<void(const Ownership&)> work);
  /// Only under the lock.
  void discard_journal();

 private:
  DurableTree& tree_;
  Site site_;
  Mutex mutex_;  // Taken after the file lock, so never waited for; it orders memory.
  std::atomic<bool> has_journal_ = false;
};

}  // namespace storhfs
