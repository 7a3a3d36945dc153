#pragma once

#include <map>

#include "engine/store/directory_writer.h"

namespace storhfs {

/// The store that a bulk command writes to. A mount overrides this, to lead the writes past what it has
/// pending and to show them at once. Paths are as in the mount. Not thread-safe.
class BulkTarget : Pinned {
 public:
  BulkTarget(Workspace& workspace, std::uint64_t max_record_size)
      : workspace_(workspace), max_record_size_(max_record_size) {}
  virtual ~BulkTarget() = default;

  [[nodiscard]] Workspace& workspace() const { return workspace_; }
  [[nodiscard]] const Directory& root() const { return workspace_.root(); }
  [[nodiscard]] std::uint64_t max_record_size() const { return max_record_size_; }

  [[nodiscard]] virtual DirectoryWriter& writer(const std::string& path);
  /// Has the store take all that is pending or unfinished at `path` and below.
  virtual void settle(const Caller& caller, const std::string& path);
  /// The same for the saves that are pending in one collection.
  virtual void flush_saves(const Caller& /*caller*/, const std::string& /*collection*/) {}
  /// Under the lock. Nothing more becomes pending there while the result is kept.
  [[nodiscard]] virtual std::shared_ptr<void> shut(const std::string& /*path*/) { return nullptr; }
  /// What shows in place of the stored record, which is null for a removal. Empty if nothing is pending.
  [[nodiscard]] virtual std::optional<ContentPtr> pending(const std::string& /*path*/,
                                                          const RecordId& /*id*/) {
    return std::nullopt;
  }
  [[nodiscard]] virtual std::vector<RecordId> pending_ids(const std::string& /*path*/) { return {}; }
  /// Under the lock, once the record has been written.
  virtual void cancel_removal(const std::string& /*path*/, const RecordId& /*id*/) {}
  /// Keep the result while a record of this size is taken apart for the caller. Throws ENOMEM.
  [[nodiscard]] virtual std::shared_ptr<void> room_to_parse(const Caller& /*caller*/,
                                                            std::uint64_t /*size*/) {
    return nullptr;
  }
  /// These records of the directory may have changed, or the directory itself.
  virtual void announce(const std::string& /*path*/, const std::vector<RecordId>& /*ids*/) {}

  /// Durably, and only if the caller may. `owner` is told the directory above.
  void make_directory(const Caller& caller, const std::string& path,
                      FunctionRef<Ownership(const Directory&)> owner);

 private:
  Workspace& workspace_;
  std::uint64_t max_record_size_;
  std::map<std::string, DirectoryWriter> writers_;
};

/// Throws EFBIG.
void require_record_size(std::uint64_t size, std::uint64_t max_record_size);

}  // namespace storhfs
