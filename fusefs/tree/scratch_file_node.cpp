#include "fusefs/tree/scratch_file_node.h"

#include <algorithm>

#include "fusefs/drafts/draft_handle.h"
#include "fusefs/tree/adoption.h"
#include "fusefs/tree/directory_node.h"

namespace storhfs {

class ScratchFileNode::OpenFile final : public Handle {
 public:
  OpenFile(std::shared_ptr<ScratchFileNode> node, std::shared_ptr<File> file, CallerId opener, int flags)
      : node_(std::move(node)), file_(std::move(file)), opener_(opener), flags_(flags) {
    // Now, since sed closes its input before it writes.
    if (opens_for_writing(flags)) original_ = holdings().open_file(holdings().process(opener));
  }

  std::string read(std::uint64_t offset, std::uint64_t size) override {
    if (const auto draft = node_->draft()) return draft->read(opener_, offset, size);
    std::string bytes(size, '\0');
    bytes.resize(file_->read_at(offset, bytes));
    return bytes;
  }

  void write(const Caller& caller, std::uint64_t offset, std::string_view bytes) override {
    const auto pass = node_->entry_.pass();
    if (Handle* record = as_record()) {
      record->write(caller, offset, bytes);
      return;
    }
    file_->write_at(offset, bytes);
    Authorship authorship{holdings().writer(CallerId::of(caller)), copy_after(offset, bytes)};
    if (authorship.copy_of && authorship.writer != holdings().process(opener_)) authorship.copy_of.reset();
    node_->entry_.update([&](ScratchSpace::Item& item) {
      item.chosen.mtime.reset();
      item.authorship = std::move(authorship);
    });
  }

  /// Through its own descriptor, since the file's mode may forbid another open.
  bool truncate(std::uint64_t size) override {
    const auto pass = node_->entry_.pass();
    if (Handle* record = as_record()) return record->truncate(size);
    file_->truncate(size);
    node_->entry_.update([](ScratchSpace::Item& item) { item.chosen.mtime.reset(); });
    return true;
  }

  void flush(const Caller& caller, LockOwner closer) override {
    if (!opens_for_writing(flags_)) return;
    if (Handle* record = as_record()) {
      record->flush(caller, closer);
    } else {
      const ScratchSpace::Item item = node_->entry_.state();
      if (const auto original = take_copied(); original && item.authorship.writer)
        holdings().backed_up(item.authorship.writer, *original);
      adopt_dotted_collection(node_->volume(), caller, item.path);
    }
  }
  void before_unlock(const Caller& caller) override {
    if (Handle* record = as_record()) record->before_unlock(caller);
  }
  void after_lock(const Caller& caller) override {
    if (Handle* record = as_record()) record->after_lock(caller);
  }

  void sync(const Caller& caller) override {
    if (Handle* record = as_record()) {
      record->sync(caller);
    } else {
      file_->sync();
    }
  }

  void sync_written(const Caller& caller) override {
    if (Handle* record = as_record()) {
      record->sync_written(caller);
    } else {
      file_->sync();
    }
  }

  [[nodiscard]] Caching caching() const override { return Caching::kUntilReopened; }

 private:
  [[nodiscard]] Holdings& holdings() const { return node_->volume().writable().authors().holdings; }

  /// Follows a write. Returns the original if the file is now a whole and unchanged copy of it.
  std::optional<FileVersion> copy_after(std::uint64_t offset, std::string_view bytes) {
    const Lock lock(mutex_);
    try {
      if (original_ &&
          (offset != copied_ || original_->version.content()->read(offset, bytes.size()) != bytes))
        original_.reset();
    } catch (const Error&) {
      original_.reset();
    }
    copied_ += bytes.size();
    return original_ && copied_ == original_->version.content()->stat().size ? original_ : std::nullopt;
  }

  std::optional<FileVersion> take_copied() {
    const Lock lock(mutex_);
    if (!original_ || copied_ != original_->version.content()->stat().size) return std::nullopt;
    return std::exchange(original_, std::nullopt);
  }

  Handle* as_record() {
    const Lock lock(node_->mutex_);
    if (const auto draft = record_ ? nullptr : node_->draft_locked())
      record_.emplace(draft, opener_, flags_ & ~O_TRUNC);
    return record_ ? &*record_ : nullptr;
  }

  std::shared_ptr<ScratchFileNode> node_;
  std::shared_ptr<File> file_;
  CallerId opener_;
  int flags_;
  Mutex mutex_;
  /// The record that the opener had open, for as long as what is written is a copy of it.
  std::optional<FileVersion> original_ GUARDED_BY(mutex_);
  std::uint64_t copied_ GUARDED_BY(mutex_) = 0;
  std::optional<DraftHandle> record_ GUARDED_BY(node_->mutex_);
};

std::shared_ptr<Draft> ScratchFileNode::draft() {
  const Lock lock(mutex_);
  return draft_locked();
}

std::shared_ptr<File> ScratchFileNode::open_file() {
  const Lock lock(mutex_);
  for (const auto& weak : open_files_) {
    if (auto open = weak.lock()) return open;
  }
  return nullptr;
}

/// By its path; once it has none, through whoever has it open. Null if there is no way.
std::shared_ptr<File> ScratchFileNode::file(int flags) {
  const auto found = entry_.find(flags);
  return found ? found : open_file();
}

void ScratchFileNode::become(const Place& place, ContentPtr content, const FileStat& saved) {
  AsRecord record{place.directory->identity_of(place.record, place.presentation), content->stat()};
  record.stat.mtime = saved.mtime;
  record.stat.ctime = saved.ctime;
  const Lock lock(mutex_);
  if (!std::ranges::all_of(open_files_, &std::weak_ptr<File>::expired))
    record.draft = place.directory->saves().start_draft(place.record, place.presentation, std::move(content),
                                                        record.stat);
  as_record_ = std::move(record);
  volume().kernel.invalidations.drop_attributes(id());
}

void ScratchFileNode::become_unsaved(const Caller& caller, const Place& place, const Content& content) {
  const auto unsaved =
      place.directory->saves().start_draft(place.record, place.presentation, nullptr, content.stat());
  if (content.stat().size > 0) unsaved->write({.user = caller.uid()}, 0, content.read_all());
  if (const AttributeChange chosen = entry_.chosen(); !chosen.empty())
    unsaved->set_attributes(caller, chosen);
  const Lock lock(mutex_);
  as_record_ = {place.directory->identity_of(place.record, place.presentation), content.stat(), unsaved};
}

Attributes ScratchFileNode::attributes() {
  if (const Lock lock(mutex_); as_record_)
    return {
        as_record_->identity.applied_to(as_record_->draft ? as_record_->draft->stat() : as_record_->stat)};
  return entry_.attributes(file(O_PATH));
}

Acl ScratchFileNode::acl(AclKind kind) {
  const auto found = file(O_PATH);
  return found ? found->acl(kind) : Acl();
}

Attributes ScratchFileNode::set_attributes(const Caller& caller, const AttributeChange& change,
                                           std::optional<std::uint64_t> size) {
  const auto passing = entry_.pass();
  if (const auto record = draft()) {
    if (size) record->truncate(*size);
    if (!change.empty()) record->set_attributes(caller, change);
    return attributes();
  }
  if (!size && change.empty()) return attributes();
  return entry_.set_attributes(caller, file(size ? O_WRONLY : O_PATH), change, size);
}

std::unique_ptr<Handle> ScratchFileNode::adopt(const Caller& caller, File file, int flags) {
  auto shared = std::make_shared<File>(std::move(file));
  const Lock lock(mutex_);
  std::erase_if(open_files_, [](const auto& weak) { return weak.expired(); });
  open_files_.push_back(shared);
  return std::make_unique<OpenFile>(std::static_pointer_cast<ScratchFileNode>(shared_from_this()),
                                    std::move(shared), CallerId::of(caller), flags);
}

std::unique_ptr<Handle> ScratchFileNode::open(const Caller& caller, int flags) {
  const auto passing = entry_.pass();
  const std::string current = entry_.state().path;
  if (current.empty()) throw Error(ESTALE, "the scratch file was replaced");
  require_scratch_access(volume(), caller, current, rights_to_open(flags));
  return adopt(caller, volume().store.root().open_file(current, flags & (O_ACCMODE | O_TRUNC)), flags);
}

std::string ScratchFileNode::read_symlink() {
  const auto spot = volume().writable().scratch().spot(entry_.path());
  return spot.directory.read_symlink(spot.name);
}

}  // namespace storhfs
