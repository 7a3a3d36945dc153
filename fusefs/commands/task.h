#pragma once

#include <deque>
#include <functional>

#include "engine/os/caller.h"
#include "fusefs/commands/wire.h"
#include "fusefs/vfs/user_budget.h"

namespace storhfs {

/// What a task has to tell its command.
class TaskOutput {
 public:
  template <typename Request>
  void answer(typename Request::Answer value) {
    add_answer(packed(std::move(value)));
  }
  /// It makes the text safe for a terminal.
  void complain(std::string_view text);
  void progress(std::uint64_t done, std::uint64_t total);
  /// The exit status will be 1.
  void fail() { has_failed_ = true; }
  void fail(std::string_view complaint) {
    complain(complaint);
    fail();
  }
  void want_input() { replies_.push_back({Channel::kWantsInput, {}}); }
  void end() { replies_.push_back({Channel::kExit, has_failed_ ? "1" : "0"}); }

  [[nodiscard]] bool empty() const { return replies_.empty(); }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  /// The next reply, which fits in one exchange.
  [[nodiscard]] std::string take();

 private:
  struct Reply {
    Channel channel;
    std::string text;
    std::size_t taken = 0;
  };
  void add_answer(std::string_view bytes);

  std::deque<Reply> replies_;
  std::size_t bytes_ = 0;  // Of answers.
  bool has_failed_ = false;
};

/// The work of one command, in steps that are short enough for a request each.
class Task : Pinned {
 public:
  enum class Progress : std::uint8_t { kGoesOn, kDone };

  explicit Task(TaskOutput& output) : output_(output) {}
  virtual ~Task() = default;

  /// After LockBusy, NotYet or EINTR, the same step is made again. Any other Error ends the task.
  virtual Progress step(const Caller& caller) = 0;
  /// In place of the remaining steps.
  virtual void stop() {}

  [[nodiscard]] virtual bool wants_input() const { return false; }
  virtual void add_input(std::string_view /*bytes*/) {}
  virtual void end_input(const std::string& /*problem*/) {}

  /// What it keeps between steps, roughly.
  [[nodiscard]] virtual Resources footprint() const { return {}; }

 protected:
  [[nodiscard]] TaskOutput& output() const { return output_; }

 private:
  TaskOutput& output_;
};

/// Leads a task through its command's messages, in the daemon or in the command itself. Not thread-safe.
class TaskRun : Pinned {
 public:
  /// It gives null if it has answered already.
  using Start = std::function<std::unique_ptr<Task>(const Caller&, TaskOutput&)>;

  explicit TaskRun(Start start) : start_(std::move(start)) {}

  /// It may throw LockBusy, NotYet or EINTR, and must then be given the same message again.
  void take(const Caller& caller, const Message& message);
  /// Ends it with this complaint, once the task has said how far it got.
  void abort(std::string_view complaint);
  [[nodiscard]] bool is_over() const { return !start_ && !task_; }
  [[nodiscard]] bool has_reply() const { return !output_.empty(); }
  [[nodiscard]] std::string reply();
  [[nodiscard]] Resources footprint() const;

 private:
  void step(const Caller& caller);

  Start start_;
  TaskOutput output_;
  std::unique_ptr<Task> task_;
};

}  // namespace storhfs
