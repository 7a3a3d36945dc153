#pragma once

#include <exception>
#include <memory>

#include "engine/os/caller.h"
#include "engine/os/directory.h"
#include "engine/os/file_pin.h"

namespace storhfs {

/// Someone else holds a lock, and the caller's patience has run out. It is no Error, because nothing has
/// failed: the same work can be done again once the lock is free.
class LockBusy : public std::exception {
 public:
  LockBusy(const Directory& root, const std::string& path)
      : root_(&root), path_(std::make_shared<const std::string>(path)) {}

  [[nodiscard]] const Directory& root() const { return *root_; }
  /// Of the lock file.
  [[nodiscard]] const std::string& path() const { return *path_; }
  [[nodiscard]] const char* what() const noexcept override { return path_->c_str(); }

 private:
  const Directory* root_;
  // Copies go to other threads, and ThreadSanitizer cannot see how runtime_error shares its text.
  std::shared_ptr<const std::string> path_;
};

/// An exclusive flock, as storh takes them.
class FileLock : Pinned {
 public:
  /// Waits for the lock on the file at `path`, unless the caller holds it already. Returns null if there is
  /// no such file. Throws LockBusy at the caller's deadline, and EINTR if the caller is interrupted.
  [[nodiscard]] static LockPtr take_existing(const Caller& caller, const Directory& root,
                                             const std::string& path);
  /// The same, but calls `create` if the file is missing.
  [[nodiscard]] static LockPtr take(const Caller& caller, const Directory& root, const std::string& path,
                                    FunctionRef<void()> create);

  explicit FileLock(File locked, std::shared_ptr<void> hold = nullptr)
      : hold_(std::move(hold)), file_(std::move(locked)) {}
  ~FileLock();

  [[nodiscard]] const std::string& path() const { return file_.path(); }

  /// For those who hold thousands: the lock then lasts as long as the result. `lock` has no other holder.
  [[nodiscard]] static FilePin without_descriptor(const LockPtr& lock) {
    return FilePin(std::move(lock->file_));
  }

 private:
  std::shared_ptr<void> hold_;
  mutable File file_;
};

/// A caller who holds `lock`, so that work done for them does not wait for it again. `lock` may be null.
class CallerWithLock final : public ProxyCaller {
 public:
  CallerWithLock(const Caller& caller, LockPtr lock) : ProxyCaller(&caller), lock_(std::move(lock)) {}

  [[nodiscard]] LockPtr held_lock(const std::string& path) const override {
    return lock_ && lock_->path() == path ? lock_ : ProxyCaller::held_lock(path);
  }

 private:
  LockPtr lock_;
};

}  // namespace storhfs
