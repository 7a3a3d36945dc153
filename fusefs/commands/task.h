#pragma once

#include <deque>

#include "engine/collection/discreet_reason.h"
#include "fusefs/commands/task_wire.h"
#include "fusefs/commands/watch_quota.h"
#include "fusefs/past/versions_directory.h"
#include "fusefs/vfs/waiting_room.h"
#include "fusefs/views/view.h"

namespace storhfs {

/// What a task has to tell its command.
class TaskOutput {
 public:
  /// As it is. The caller has made it safe for a terminal.
  void write(std::string_view text);
  // These two make the text safe.
  void line(std::string_view text);
  void complain(std::string_view text);
  void progress(std::uint64_t done, std::uint64_t total);
  /// The exit status will be 1.
  void fail() { has_failed_ = true; }
  void fail(std::string_view complaint) {
    complain(complaint);
    fail();
  }

  void end();
  [[nodiscard]] bool empty() const { return messages_.empty(); }
  /// The next message, of at most `size` bytes.
  [[nodiscard]] std::string take(std::size_t size);

 private:
  struct Message {
    Channel channel;
    std::string text;
    std::size_t taken = 0;
  };

  std::deque<Message> messages_;
  bool has_failed_ = false;
};

/// The work of one command, in steps that are short enough for a request each.
class Task : Pinned {
 public:
  enum class Progress : std::uint8_t { kGoesOn, kDone };

  Task() = default;
  virtual ~Task() = default;

  /// After LockBusy, NotYet or EINTR, the same step is made again. Any other Error ends the task.
  virtual Progress step(const Caller& caller, TaskOutput& output) = 0;
  /// In place of the remaining steps.
  virtual void stop(TaskOutput& /*output*/) {}
};

/// What tasks need of a mount.
struct TaskServices {
  DirectoryNode& top;
  WaitingRoom& waiting_room;
  LastVersions& last_versions;
  WatchQuota& watch_quota;
  const ViewServices& views;

  [[nodiscard]] const Volume& volume() const { return top.volume(); }
  /// The node of a directory of the mount, whether or not it exists.
  [[nodiscard]] std::shared_ptr<DirectoryNode> directory_at(std::string_view path) const;
};

/// Keeps a command that has changed records from ending until the kernel has forgotten what was there before.
class KernelWait {
 public:
  /// Throws NotYet, for a second at most.
  void pass(const Caller& caller, const Volume& volume);

 private:
  std::optional<Instant> until_;
};

}  // namespace storhfs
