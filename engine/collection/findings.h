#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "engine/durable/kept_rights.h"
#include "engine/os/caller.h"
#include "engine/os/directory.h"
#include "engine/util/mutex.h"

namespace storhfs {

/// What reading has found wrong with the store, kept in memory for people to see. Thread-safe.
class Findings : Pinned {
 public:
  explicit Findings(const Directory& root) : root_(root) {}
  /// Set it before any other call. It hears of each finding once.
  void observe(std::function<void(const std::string&)> observer) { observer_ = std::move(observer); }

  /// Takes the place of what was said of `topic`. Only those who may read `backing_path` get to see it.
  void set(const std::string& topic, const std::string& backing_path,
           const std::vector<std::string>& messages) {
    set(topic, root_, backing_path, messages);
  }
  /// The same for a file under another root, such as a snapshot's.
  void set(const std::string& topic, const Directory& under, const std::string& backing_path,
           const std::vector<std::string>& messages);
  /// For a message that quotes what `author` has typed. Only they and root get to see it.
  void set_for(const Caller& author, const std::string& topic, const std::string& message);
  /// A line for each, which starts with the time.
  [[nodiscard]] std::string text(const Caller& caller) const;

 private:
  struct Finding {
    std::string topic;
    KeptRights rights;
    std::string message;
    WallTime time;
    /// If set, it decides in the place of `rights`.
    std::optional<uid_t> author;
  };

  void add(Finding finding) REQUIRES(mutex_);

  const Directory& root_;
  std::function<void(const std::string&)> observer_;
  mutable Mutex mutex_;
  std::deque<Finding> findings_ GUARDED_BY(mutex_);  // Oldest first.
};

}  // namespace storhfs
