#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <string_view>
#include "engine/util/error.h"
#include "engine/util/pinned.h"
#include "engine/util/time.h"

namespace storhfs {

/// Who an operation is done for.
class Caller : Pinned {
 public:
  Caller(uid_t uid, gid_t gid, pid_t thread) : uid_(uid), gid_(gid), thread_(thread) {}
  /// This process, for work of its own.
  Caller() : Caller(::geteuid(), ::getegid(), 0) {}
  virtual ~Caller() = default;

  [[nodiscard]] uid_t uid() const { return uid_; }
  [[nodiscard]] gid_t gid() const { return gid_; }
  /// Only a hint: 0 when the caller is outside our pid namespace.
  [[nodiscard]] pid_t thread() const { return thread_; }

  [[nodiscard]] virtual bool in_group(gid_t group) const { return group == gid_; }
  /// Whether the caller has given up waiting.
  [[nodiscard]] virtual bool interrupted() const { return false; }
  /// Tells them how long work is getting on; `total` is 0 if it is not known. Only on their own thread.
  virtual void progress(std::string_view /*task*/, std::uint64_t /*done*/, std::uint64_t /*total*/) const {}
  /// Throws EINTR if they have.
  void stop_if_interrupted() const {
    if (interrupted()) throw Error(EINTR, "interrupted");
  }

 private:
  uid_t uid_;
  gid_t gid_;
  pid_t thread_;
};

/// Stands for another caller, but gives up waiting after `patience`.
class ImpatientCaller final : public Caller {
 public:
  ImpatientCaller(const Caller& caller, Duration patience)
      : Caller(caller.uid(), caller.gid(), caller.thread()),
        caller_(caller),
        deadline_(std::chrono::steady_clock::now() + patience) {}

  [[nodiscard]] bool in_group(gid_t group) const override { return caller_.in_group(group); }
  [[nodiscard]] bool interrupted() const override {
    return std::chrono::steady_clock::now() >= deadline_ || caller_.interrupted();
  }

 private:
  const Caller& caller_;
  Instant deadline_;
};

}  // namespace storhfs
