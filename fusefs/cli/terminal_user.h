#pragma once

#include <csignal>

#include "engine/os/caller.h"

namespace storhfs {

/// The person at the command line. They get a progress bar if standard error is a terminal. Their Ctrl-C, or
/// a SIGTERM, waits for a point at which the store is sound, and ends the process when this object ends.
class TerminalUser final : public Caller {
 public:
  enum class Signals : std::uint8_t { kWait, kEndAtOnce };

  explicit TerminalUser(Signals signals = Signals::kWait);
  ~TerminalUser() override;

  [[nodiscard]] bool interrupted() const override;
  /// If the wait is long, they are told who holds the lock.
  [[nodiscard]] LockWait begin_lock_wait(const Directory& root, const std::string& path) const override;
  /// Ctrl-Z waits for as long as a lock is held, or the application would wait until `fg`.
  [[nodiscard]] std::shared_ptr<void> begin_lock_hold() const override;
  void progress(std::string_view task, std::uint64_t done, std::uint64_t total) const override;
  /// Before anything else is printed.
  void clear_progress() const;

 private:
  sigset_t earlier_mask_{};
  mutable std::weak_ptr<void> lock_hold_;
  bool has_terminal_;
  mutable Instant next_drawing_;
  mutable bool drawn_ = false;
};

}  // namespace storhfs
