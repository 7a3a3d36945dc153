#include "fusefs/views/export_file.h"

#include "engine/os/temporary_file.h"
#include "fusefs/tree/limits.h"
#include "fusefs/vfs/generated_file.h"

namespace storhfs {
namespace {

std::uint64_t size_of_export(const View& view, const Caller& caller) {
  Export records = view.start_export(caller);
  std::uint64_t size = 0;
  while (records.done() < records.total()) {
    caller.stop_if_interrupted();
    size += records.next().size();
  }
  view.directory().store().require_present();
  return size;
}

/// An export, which is written to a temporary file as far as it is read. Thread-safe.
class ExportSpool : Pinned {
 public:
  enum class Reader : std::uint8_t { kDirect, kPageCache };

  /// Writes at least `wanted` bytes at once.
  ExportSpool(const View& view, const Caller& caller, std::uint64_t wanted)
      : directory_(view.directory().shared()),
        charge_(view.services().budget.charge(caller.uid(), {.descriptors = 1})),
        records_(view.start_export(caller)),
        file_(make_temporary_file(view.volume().store.os(), "an export's temporary file")) {
    const Lock lock(mutex_);
    charge_.grow({.memory = records_.total() * sizeof(RecordId)});
    write_up_to(caller, wanted);
  }

  /// Empty until all is written.
  [[nodiscard]] std::optional<std::uint64_t> size() {
    const Lock lock(mutex_);
    return !failure_ && records_.done() == records_.total() ? std::optional(written_) : std::nullopt;
  }
  void note_shown_size(std::uint64_t size) {
    const Lock lock(mutex_);
    shown_size_ = size;
  }

  std::string read(std::uint64_t offset, std::uint64_t size, Reader reader) {
    const Lock lock(mutex_);
    const std::uint64_t end = offset + size;
    write_up_to(Caller(), end + 1);
    // Whoever stops at the size that was shown would take a part for the whole.
    if (shown_size_ && written_ > *shown_size_ &&
        (reader == Reader::kDirect ? end == *shown_size_ : end >= *shown_size_))
      throw Error(EIO,
                  "an export has grown since its size was asked for; copy it with cp, or from a snapshot");
    std::string bytes(std::min(end, written_) - std::min(offset, written_), '\0');
    bytes.resize(file_.read_at(offset, bytes));
    return bytes;
  }

 private:
  void write_up_to(const Caller& caller, std::uint64_t wanted) REQUIRES(mutex_) {
    if (failure_) std::rethrow_exception(failure_);
    try {
      while (written_ < wanted && records_.done() < records_.total()) {
        caller.stop_if_interrupted();
        const std::string piece = records_.next();
        directory_->store().require_present();
        charge_.grow({.temporary_space = piece.size()});
        file_.write_at(written_, piece);
        written_ += piece.size();
      }
    } catch (...) {
      failure_ = std::current_exception();  // A piece is lost, so nothing may follow.
      throw;
    }
  }

  std::shared_ptr<DirectoryNode> directory_;
  Mutex mutex_;
  UserBudget::Charge charge_ GUARDED_BY(mutex_);
  Export records_ GUARDED_BY(mutex_);
  File file_;
  std::uint64_t written_ GUARDED_BY(mutex_) = 0;
  std::optional<std::uint64_t> shown_size_ GUARDED_BY(mutex_);
  std::exception_ptr failure_ GUARDED_BY(mutex_);
};

class ExportHandle final : public Handle {
 public:
  ExportHandle(std::shared_ptr<void> open, std::shared_ptr<ExportSpool> spool)
      : open_(std::move(open)), spool_(std::move(spool)) {}

  std::string read(std::uint64_t offset, std::uint64_t size) override {
    return spool_->read(offset, size, ExportSpool::Reader::kDirect);
  }
  std::string read_pages(std::uint64_t offset, std::uint64_t size) override {
    return spool_->read(offset, size, ExportSpool::Reader::kPageCache);
  }
  [[nodiscard]] Resources footprint() override { return {}; }  // The spool has its own charge.

 private:
  std::shared_ptr<void> open_;
  std::shared_ptr<ExportSpool> spool_;
};

/// sendfile, sshfs, tar and rsync read a file only as far as its size, and the kernel asks for the size
/// before any open. So the records are first only measured, and may change before they are read. Whoever has
/// used stat on the name probably goes by the size, and gets an export that is written whole at the open. The
/// lookup reads no records, since it keeps writers out of the directory.
class ExportFile final : public Node {
 public:
  ExportFile(View view, uid_t user)
      : view_(std::move(view)),
        user_(user),
        stat_(view_.identity().applied_to(made_up_stat(view_.volume().store.os(), S_IFREG | 0444))) {}

  Attributes attributes() override { return with_size(last_size_); }

  bool take_over(Node& fresh) override {
    const auto* other = dynamic_cast<const ExportFile*>(&fresh);
    if (other == nullptr || other->user_ != user_ || &other->view_.directory() != &view_.directory() ||
        opens_.use_count() > 1)
      return false;
    ++lookups_;
    looked_up_at_ = other->stat_.mtime;
    return true;
  }

  Attributes attributes_for(const Caller& caller) override {
    // Another user can get here through a descriptor. They may read other records.
    return with_size(caller.uid() == user_ ? own_size(caller) : size_of_export(view_, caller));
  }

  std::unique_ptr<Handle> open(const Caller& caller, int flags) override {
    if (opens_for_writing(flags)) throw Error(EPERM, "an export can only be read");
    const std::shared_ptr<void> open = opens_;
    const bool goes_by_size = view_.services().asked_sizes.take(caller, view_.identity(), {id(), lookups_});
    if (caller.uid() != user_)
      return std::make_unique<ExportHandle>(open, std::make_shared<ExportSpool>(view_, caller, UINT64_MAX));
    const Lock lock(mutex_);
    std::shared_ptr<ExportSpool> spool = spool_.lock();
    if (!spool) spool_ = spool = std::make_shared<ExportSpool>(view_, caller, goes_by_size ? UINT64_MAX : 1);
    if (size_) spool->note_shown_size(*size_);
    return std::make_unique<ExportHandle>(open, std::move(spool));
  }

 private:
  /// It is as new as its last lookup, or rsync would skip an export that has changed but not in size.
  [[nodiscard]] Attributes with_size(std::uint64_t size) const {
    FileStat stat = stat_;
    stat.atime = stat.mtime = stat.ctime = looked_up_at_;
    stat.set_size(size);
    return {stat};
  }

  std::uint64_t own_size(const Caller& caller) {
    const Lock lock(mutex_);
    const std::shared_ptr<ExportSpool> spool = spool_.lock();
    if (std::exchange(measured_at_, lookups_) != lookups_) size_.reset();
    if (const auto written = spool ? spool->size() : std::nullopt) size_ = written;
    if (!size_) size_ = size_of_export(view_, caller);
    if (spool) {
      spool->note_shown_size(*size_);
    } else {
      view_.services().asked_sizes.add(caller, view_.identity(), {id(), lookups_});
    }
    return last_size_ = *size_;
  }

  View view_;
  uid_t user_;
  FileStat stat_;
  /// Each open has a copy.
  const std::shared_ptr<void> opens_ = std::make_shared<char>();
  std::atomic<std::uint64_t> lookups_ = 0;
  std::atomic<WallTime> looked_up_at_ = stat_.mtime;
  std::atomic<std::uint64_t> last_size_ = 0;
  Mutex mutex_;
  std::uint64_t measured_at_ GUARDED_BY(mutex_) = 0;
  std::optional<std::uint64_t> size_ GUARDED_BY(mutex_);
  std::weak_ptr<ExportSpool> spool_ GUARDED_BY(mutex_);
};

/// With `zero_open` no handle could keep the export, so its node does.
class UnopenedExportFile final : public Node {
 public:
  UnopenedExportFile(const View& view, const Caller& caller)
      : spool_(view, caller, UINT64_MAX),
        stat_(view.identity().applied_to(made_up_stat(view.volume().store.os(), S_IFREG | 0444))) {
    stat_.set_size(spool_.size().value_or(0));
  }

  Attributes attributes() override { return {stat_, kUntilInvalidated}; }
  std::string read_unopened(const Caller& /*caller*/, std::uint64_t offset, std::uint64_t size) override {
    return spool_.read(offset, size, ExportSpool::Reader::kPageCache);
  }

 private:
  ExportSpool spool_;
  FileStat stat_;
};

}  // namespace

void AskedSizes::add(const Caller& caller, Identity file, Lookup lookup) {
  const Lock lock(mutex_);
  asked_.emplace_back(Question{caller.uid(), caller.thread(), file.inode()}, lookup);
  if (asked_.size() > tree_limits::kMostAskedSizes) asked_.pop_front();
}

bool AskedSizes::take(const Caller& caller, Identity file, Lookup lookup) {
  const Question question{caller.uid(), caller.thread(), file.inode()};
  const Lock lock(mutex_);
  std::erase(asked_, std::pair(question, lookup));
  return std::erase_if(asked_, [&](const auto& entry) { return entry.first == question; }) > 0;
}

std::shared_ptr<Node> make_export_file(const View& view, const Caller& caller) {
  if (view.services().has_no_opens) return std::make_shared<UnopenedExportFile>(view, caller);
  return std::make_shared<ExportFile>(view, caller.uid());
}

}  // namespace storhfs
