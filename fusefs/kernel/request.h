#pragma once

#include <fuse_lowlevel.h>

#include <vector>

#include "fusefs/kernel/operations.h"
#include "fusefs/vfs/filesystem.h"

namespace storhfs {

struct stat to_stat(const FileStat& stat);
AttributeChange to_attribute_change(const struct stat& raw, int which);
fuse_entry_param to_entry_param(const Entry& entry);

/// Which of its caller's signals end a request that waits or takes long.
enum class EndedBy : std::uint8_t {
  /// Programs do not expect EINTR from a file on a disk, and many would take it for success.
  kFatalSignal,
  /// For a call that is meant to be interrupted: the wait for a file lock, and a step of our own commands.
  kAnySignal,
};

/// One request from the kernel: who sent it, and the ways to answer. If the kernel no longer wants an
/// answer, the lookups and handles in it are taken back.
class Request final : public Caller {
 public:
  enum class Stage : std::uint8_t { kNew, kResumed, kKilled };

  /// `lock` is the one that a resumed request has waited for.
  Request(fuse_req_t request, EndedBy ended_by, Stage stage = Stage::kNew, LockPtr lock = nullptr);

  [[nodiscard]] const Groups& groups() const override;
  [[nodiscard]] bool interrupted() const override;

  /// A request never waits for a lock on its thread. See WaitingRoom.
  [[nodiscard]] Instant lock_deadline() const override { return Instant::min(); }
  [[nodiscard]] bool has_waited() const override { return stage_ == Stage::kResumed; }
  [[nodiscard]] LockPtr held_lock(const std::string& path) const override {
    return lock_ && lock_->path() == path ? lock_ : nullptr;
  }
  [[nodiscard]] LockWait begin_lock_wait(const Directory& /*root*/, const std::string& path) const override {
    return filesystem().lock_wait_log().begin(*this, path);
  }
  [[nodiscard]] RequestCounts& counts() const { return server_.counts; }
  [[nodiscard]] Filesystem& filesystem() const { return server_.filesystem; }
  [[nodiscard]] fuse_req_t raw() const { return request_; }

  void reply_done() const { fuse_reply_err(request_, 0); }
  void reply(const std::optional<Entry>& entry) const;
  void reply(const Attributes& attributes) const;
  void reply_file(const Opened& opened, const fuse_file_info& asked) const;
  void reply_directory(const Opened& opened, fuse_file_info info) const;
  void reply_created(const std::pair<Entry, Opened>& created, const fuse_file_info& asked) const;
  void reply(std::string_view bytes) const { fuse_reply_buf(request_, bytes.data(), bytes.size()); }
  /// The one place where a failure becomes an errno and a line in the log.
  [[nodiscard]] int errno_for(std::string_view operation, const std::exception& error) const;

 private:
  fuse_req_t request_;
  Server& server_;
  EndedBy ended_by_;
  Stage stage_;
  LockPtr lock_;
  mutable std::optional<Groups> read_groups_;
};

/// Packs one reply to READDIR or READDIRPLUS.
class DirectoryReply final : public EntrySink {
 public:
  DirectoryReply(const Request& request, std::size_t size, bool with_nodes)
      : request_(request), with_nodes_(with_nodes), buffer_(size) {}
  ~DirectoryReply() override;

  [[nodiscard]] bool wants_nodes() const override { return with_nodes_; }
  [[nodiscard]] bool has_room_for(std::string_view name) const override;
  void add(const std::string& name, const Entry& entry, Cookie next) override;
  void send();

 private:
  const Request& request_;
  bool with_nodes_;
  std::vector<char> buffer_;
  std::size_t used_ = 0;
  std::vector<NodeId> unsent_;
  struct stat bare_{};
};

}  // namespace storhfs
