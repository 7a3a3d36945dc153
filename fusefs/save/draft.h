#pragma once

#include "fusefs/save/editor.h"
#include "fusefs/vfs/node.h"

namespace storhfs {

/// A record while someone writes it. Nobody else sees these bytes until a close or an fsync saves them.
/// Thread-safe.
class Draft : Pinned {
 public:
  /// `base` is what the record holds now; null if it is new or cannot be read.
  Draft(Editor& editor, const SavedName& saved_name, ContentPtr base, const FileStat& stat);

  // None of these waits for a save in progress.
  [[nodiscard]] FileStat stat() const;
  /// Open, and neither saved nor refused yet.
  [[nodiscard]] bool under_way() const;

  void opened();
  /// The last close keeps what was never saved, as a refusal.
  void closed();

  /// Its name was removed before it was ever saved, so it never will be.
  void abandon() { abandoned_ = true; }

  std::string read(std::uint64_t offset, std::uint64_t size);
  /// Throws once the bytes can no longer become a record, since many tools ignore an error from close.
  void write(std::optional<std::uint64_t> offset_unless_appending, std::string_view bytes);
  /// `at_open`: by O_TRUNC or O_CREAT.
  void truncate(std::uint64_t size, bool at_open = false);
  void set_attributes(const Caller& caller, AttributeChange change);

  /// Saves what has changed. Bytes that are merely unfinished are an error only if they are `final`.
  void save(const Caller& caller, FunctionRef<bool()> final);
  /// Whether a close has anything to do. Shells close a file once before they write to it.
  [[nodiscard]] bool worth_saving_at_close();
  void sync(const Caller& caller);

 private:
  std::string& bytes();
  void changed();
  void check_early(std::string_view written);
  void refuse(const Error& error);
  [[noreturn]] void fail_for_good(const Error& error);

  Editor& editor_;
  const SavedName saved_name_;
  std::atomic<bool> abandoned_ = false;

  std::mutex mutex_;  // Guards the next group, and is held during a save.
  ContentPtr base_;
  std::optional<std::string> bytes_;  // Read from base_ when first needed.
  AttributeChange chosen_;
  bool dirty_ = false;
  bool written_ = false;     // Since it was opened.
  bool only_grows_ = true;   // No byte has been overwritten, so a mistake will stay.
  bool doomed_ = false;      // A write has failed, so the bytes are not what the writer meant.
  bool unreported_ = false;  // It has grown since it was refused.
  std::uint64_t bytes_checked_ = 0;
  std::exception_ptr failure_;  // Why the bytes as they are now were not saved.
  std::string refusal_;

  mutable std::mutex stat_mutex_;  // Guards all below.
  FileStat stat_;
  std::size_t handles_ = 0;
  bool settled_ = false;
};

/// An open file on a draft.
class DraftHandle final : public Handle {
 public:
  DraftHandle(std::shared_ptr<Draft> draft, pid_t opener, int flags,
              std::shared_ptr<void> keep_alive = nullptr);
  ~DraftHandle() override { draft_->closed(); }

  std::string read(std::uint64_t offset, std::uint64_t size) override { return draft_->read(offset, size); }
  void write(std::uint64_t offset, std::string_view bytes) override;
  void flush(const Caller& caller) override;
  void sync(const Caller& caller) override { draft_->sync(caller); }
  [[nodiscard]] Caching caching() const override { return Caching::kDirect; }

 private:
  std::shared_ptr<Draft> draft_;
  pid_t opener_;
  bool appends_;
  std::shared_ptr<void> keep_alive_;
};

/// Whether two threads are of one process, as far as can be told.
bool same_process(pid_t left, pid_t right);

}  // namespace storhfs
