#pragma once

#include <sys/types.h>
#include <unistd.h>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/util/error.h"
#include "engine/util/pinned.h"
#include "engine/util/time.h"

namespace storhfs {

class Directory;
class FileLock;
using LockPtr = std::shared_ptr<const FileLock>;

/// Stands for one wait for a lock, which ends with it.
using LockWait = std::shared_ptr<void>;

/// Supplementary groups; empty if they cannot be known.
using Groups = std::optional<std::vector<gid_t>>;

/// Who an operation is done for.
class Caller : Pinned {
 public:
  Caller(uid_t uid, gid_t gid, pid_t thread, Groups groups = std::vector<gid_t>())
      : uid_(uid), gid_(gid), thread_(thread), groups_(std::move(groups)) {}
  /// This process, for work of its own.
  Caller() : Caller(::geteuid(), ::getegid(), 0) {}
  virtual ~Caller() = default;

  [[nodiscard]] uid_t uid() const { return uid_; }
  [[nodiscard]] gid_t gid() const { return gid_; }
  /// Only a hint: 0 when the caller is outside our pid namespace.
  [[nodiscard]] pid_t thread() const { return thread_; }

  [[nodiscard]] virtual const Groups& groups() const { return groups_; }
  /// Whether a signal has told the caller to stop.
  [[nodiscard]] virtual bool interrupted() const { return false; }
  /// When they stop waiting for a lock, which then throws LockBusy.
  [[nodiscard]] virtual Instant lock_deadline() const { return kNever; }
  /// Whether this is a request that was put aside to wait, and is now run again.
  [[nodiscard]] virtual bool has_waited() const { return false; }
  /// The lock on the file at `path`, if they hold it already.
  [[nodiscard]] virtual LockPtr held_lock(const std::string& /*path*/) const { return nullptr; }
  /// Tells them that the lock at `path` is busy, and that they are going to wait.
  [[nodiscard]] virtual LockWait begin_lock_wait(const Directory& /*root*/,
                                                 const std::string& /*path*/) const {
    return nullptr;
  }
  /// The result lives from just before a lock is taken for as long as that is held.
  [[nodiscard]] virtual std::shared_ptr<void> begin_lock_hold() const { return nullptr; }
  /// Tells them how long work is getting on; `total` is 0 if it is not known. Only on their own thread.
  virtual void progress(std::string_view /*task*/, std::uint64_t /*done*/, std::uint64_t /*total*/) const {}
  /// Throws EINTR if they are interrupted.
  void stop_if_interrupted() const {
    if (interrupted()) throw Error(EINTR, "interrupted");
  }

 private:
  uid_t uid_;
  gid_t gid_;
  pid_t thread_;
  Groups groups_;
};

/// Stands for another caller, and differs only in what a subclass overrides.
class ProxyCaller : public Caller {
 public:
  explicit ProxyCaller(const Caller* caller)
      : Caller(caller->uid(), caller->gid(), caller->thread()), caller_(*caller) {}

  [[nodiscard]] const Groups& groups() const override { return caller_.groups(); }
  [[nodiscard]] bool interrupted() const override { return caller_.interrupted(); }
  [[nodiscard]] Instant lock_deadline() const override { return caller_.lock_deadline(); }
  [[nodiscard]] bool has_waited() const override { return caller_.has_waited(); }
  [[nodiscard]] LockPtr held_lock(const std::string& path) const override { return caller_.held_lock(path); }
  [[nodiscard]] LockWait begin_lock_wait(const Directory& root, const std::string& path) const override {
    return caller_.begin_lock_wait(root, path);
  }
  [[nodiscard]] std::shared_ptr<void> begin_lock_hold() const override { return caller_.begin_lock_hold(); }
  void progress(std::string_view task, std::uint64_t done, std::uint64_t total) const override {
    caller_.progress(task, done, total);
  }

 private:
  const Caller& caller_;
};

/// Waits for locks until `patience` from now has passed.
class CallerWithPatience final : public ProxyCaller {
 public:
  static constexpr Duration kEndless = Duration::max();

  CallerWithPatience(const Caller& caller, Duration patience)
      : ProxyCaller(&caller),
        deadline_(patience == kEndless ? kNever : std::chrono::steady_clock::now() + patience) {}

  [[nodiscard]] Instant lock_deadline() const override { return deadline_; }

 private:
  Instant deadline_;
};

}  // namespace storhfs
