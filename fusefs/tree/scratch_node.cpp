#include "fusefs/tree/scratch_node.h"

#include <fmt/format.h>

#include "engine/os/access.h"
#include "engine/util/path.h"
#include "fusefs/drafts/draft_handle.h"
#include "fusefs/scratch/scratch_file.h"
#include "fusefs/tree/directory_node.h"
#include "fusefs/tree/dotted_collections.h"
#include "fusefs/tree/scratch_rights.h"
#include "fusefs/vfs/name_listing.h"

namespace storhfs {
namespace {

constexpr Duration kLingerTime = std::chrono::seconds(3);
constexpr Duration kScratchAttributeTime = std::chrono::seconds(1);

}  // namespace

class ScratchNode::OpenFile final : public Handle {
 public:
  OpenFile(std::shared_ptr<ScratchNode> node, std::shared_ptr<File> file, CallerId opener, int flags)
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
    const auto pass = node_->pass();
    if (Handle* record = as_record()) {
      record->write(caller, offset, bytes);
      return;
    }
    file_->write_at(offset, bytes);
    Saves& saves = node_->volume().writable();
    Authorship authorship{holdings().writer(CallerId::of(caller)), copy_after(offset, bytes)};
    if (authorship.copy_of && authorship.writer != holdings().process(opener_)) authorship.copy_of.reset();
    saves.scratch().update(*node_->item_, [&](ScratchSpace::Item& item) {
      item.chosen.mtime.reset();
      item.authorship = std::move(authorship);
    });
  }

  /// Through its own descriptor, since the file's mode may forbid another open.
  bool truncate(std::uint64_t size) override {
    const auto pass = node_->pass();
    if (Handle* record = as_record()) return record->truncate(size);
    file_->truncate(size);
    node_->volume().writable().scratch().update(*node_->item_,
                                                [](ScratchSpace::Item& item) { item.chosen.mtime.reset(); });
    return true;
  }

  void flush(const Caller& caller, LockOwner closer) override {
    if (!opens_for_writing(flags_)) return;
    if (Handle* record = as_record()) {
      record->flush(caller, closer);
    } else {
      const ScratchSpace::Item item = node_->volume().writable().scratch().snapshot(*node_->item_);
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
    if (node_->draft_ && !record_) record_.emplace(node_->draft_, opener_, flags_ & ~O_TRUNC);
    return record_ ? &*record_ : nullptr;
  }

  std::shared_ptr<ScratchNode> node_;
  std::shared_ptr<File> file_;
  CallerId opener_;
  int flags_;
  Mutex mutex_;
  /// The record that the opener had open, for as long as what is written is a copy of it.
  std::optional<FileVersion> original_ GUARDED_BY(mutex_);
  std::uint64_t copied_ GUARDED_BY(mutex_) = 0;
  std::optional<DraftHandle> record_ GUARDED_BY(node_->mutex_);
};

std::shared_ptr<ScratchNode> ScratchNode::at(const Volume& volume, const std::string& path) {
  std::shared_ptr<Node> node;
  volume.writable().scratch().with_item(path, [&](const ScratchSpace::ItemPtr& item) {
    node = item->node.lock();
    if (!node) item->node = node = std::make_shared<ScratchNode>(volume, item);
  });
  return std::static_pointer_cast<ScratchNode>(node);
}

std::optional<Entry> ScratchNode::lookup_path(const Volume& volume, const std::string& path) {
  const auto stat =
      is_temporary_name(base_name(path)) ? std::nullopt : volume.writable().scratch().stat(path);
  if (!stat) return std::nullopt;
  const auto node = at(volume, path);
  const Attributes attributes = node->shown(stat);
  return Entry{.node = volume.kernel.nodes.remember(node), .attributes = attributes};
}

std::string ScratchNode::path() const {
  std::string current = volume().writable().scratch().snapshot(*item_).path;
  if (current.empty()) throw Error(ENOENT, "the scratch file is gone");
  return current;
}

/// The name is never cached, so that a rename can turn it into a record's.
Entry ScratchNode::entry() {
  const Attributes now = attributes();
  return {.node = volume().kernel.nodes.remember(shared_from_this()), .attributes = now};
}

void ScratchNode::require_readable(const Caller& caller) const {
  if (needs_no_check(caller)) return;
  const bool owns = volume().store.root().open_file(path(), O_PATH).stat().uid == caller.uid();
  try {
    require_scratch_access(volume(), caller, path(), owns ? F_OK : R_OK);
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("user {} may not read {}, and so not save it: {}", caller.uid(),
                                          base_name(path()), error.what()));
  }
}

Submission ScratchNode::offer() const {
  return {.authorship = volume().writable().scratch().snapshot(*item_).authorship};
}

ContentPtr ScratchNode::content() const { return Content::at(volume().store.root(), path()); }

bool ScratchNode::is_open() {
  const Lock lock(mutex_);
  return !std::ranges::all_of(open_files_, &std::weak_ptr<File>::expired);
}

std::shared_ptr<Draft> ScratchNode::draft() {
  const Lock lock(mutex_);
  return draft_;
}

/// By its path; once it has none, through whoever has it open. Null if there is no way.
std::shared_ptr<File> ScratchNode::file(int flags) {
  if (const std::string current = volume().writable().scratch().snapshot(*item_).path; !current.empty()) {
    if (auto found = volume().store.root().find_file(current, flags))
      return std::make_shared<File>(std::move(*found));
  }
  const Lock lock(mutex_);
  for (const auto& weak : open_files_) {
    if (auto open = weak.lock()) return open;
  }
  return nullptr;
}

void ScratchNode::become(const Place& place, ContentPtr content, const FileStat& saved) {
  const Lock lock(mutex_);
  identity_ = place.directory->identity_of(place.saved_name, place.presentation);
  last_stat_ = content->stat();
  last_stat_.mtime = saved.mtime;
  last_stat_.ctime = saved.ctime;
  if (!std::ranges::all_of(open_files_, &std::weak_ptr<File>::expired))
    draft_ = place.directory->saves().start_draft(place.saved_name, place.presentation, std::move(content),
                                                  last_stat_);
  volume().kernel.invalidations.drop_attributes(id());
}

void ScratchNode::become_unsaved(const Caller& caller, const Place& place, const Content& content) {
  const auto unsaved =
      place.directory->saves().start_draft(place.saved_name, place.presentation, nullptr, content.stat());
  if (content.stat().size > 0) unsaved->write({.user = caller.uid()}, 0, content.read_all());
  if (const AttributeChange chosen = chosen_attributes(); !chosen.empty())
    unsaved->set_attributes(caller, chosen);
  const Lock lock(mutex_);
  identity_ = place.directory->identity_of(place.saved_name, place.presentation);
  draft_ = unsaved;
}

void ScratchNode::become(std::shared_ptr<DirectoryNode> directory) {
  const Lock lock(mutex_);
  successor_ = std::move(directory);
}

std::shared_ptr<DirectoryNode> ScratchNode::successor() {
  const Lock lock(mutex_);
  return successor_;
}

Attributes ScratchNode::attributes() {
  if (const auto directory = successor()) return {directory->attributes().stat};
  const auto found = file(O_PATH);
  return shown(found ? std::optional(ScratchFile(*found).stat()) : std::nullopt);
}

Acl ScratchNode::acl(AclKind kind) {
  if (const auto directory = successor()) return directory->acl(kind);
  const auto found = file(O_PATH);
  return found ? ScratchFile(*found).acl(kind) : Acl();
}

Attributes ScratchNode::shown(const std::optional<FileStat>& now) {
  const Lock lock(mutex_);
  if (identity_) return {identity_->applied_to(draft_ ? draft_->stat() : last_stat_)};
  if (now) last_stat_ = *now;
  if (last_stat_.mode == 0) throw Error(ENOENT, "the scratch file is gone");
  return {last_stat_, kScratchAttributeTime};
}

Attributes ScratchNode::set_attributes(const Caller& caller, const AttributeChange& change,
                                       std::optional<std::uint64_t> size) {
  const auto passing = pass();
  if (const auto directory = successor()) return directory->set_attributes(caller, change, size);
  if (const auto record = draft()) {
    if (size) record->truncate(*size);
    if (!change.empty()) record->set_attributes(caller, change);
    return attributes();
  }
  if (!size && change.empty()) return attributes();
  const auto target = file(size ? O_WRONLY : O_PATH);
  // It may have become a record, which the kernel then finds by its name.
  if (!target) throw Error(ESTALE, "the scratch file is gone");
  const ScratchFile shown_file(*target);
  if (const std::string current = volume().writable().scratch().snapshot(*item_).path;
      !current.empty() && shown_file.stat().uid != caller.uid())
    require_scratch_access(volume(), caller, current, W_OK);
  if (size) target->truncate(*size);
  const AttributeChange needed = change.changing(shown_file.stat());
  shown_file.apply(needed);
  volume().writable().scratch().update(*item_, [&](ScratchSpace::Item& item) {
    if (size) item.chosen.mtime.reset();
    // A chown to the owner that it has already is a tool's habit, and must not take a record from its own.
    item.chosen.add({change.mode, needed.uid, needed.gid, change.atime, change.mtime, change.acl});
  });
  return shown(shown_file.stat());
}

std::unique_ptr<Handle> ScratchNode::adopt(const Caller& caller, File file, int flags) {
  auto shared = std::make_shared<File>(std::move(file));
  const Lock lock(mutex_);
  std::erase_if(open_files_, [](const auto& weak) { return weak.expired(); });
  open_files_.push_back(shared);
  return std::make_unique<OpenFile>(std::static_pointer_cast<ScratchNode>(shared_from_this()),
                                    std::move(shared), CallerId::of(caller), flags);
}

std::unique_ptr<Handle> ScratchNode::open(const Caller& caller, int flags) {
  const auto passing = pass();
  const std::string current = volume().writable().scratch().snapshot(*item_).path;
  if (current.empty()) throw Error(ESTALE, "the scratch file was replaced");
  require_scratch_access(volume(), caller, current, rights_to_open(flags));
  return adopt(caller, volume().store.root().open_file(current, flags & (O_ACCMODE | O_TRUNC)), flags);
}

std::string ScratchNode::read_symlink() {
  const auto spot = volume().writable().scratch().spot(path());
  return spot.directory.read_symlink(spot.name);
}

Place ScratchNode::place_of(std::string_view name) {
  auto passing = pass();
  if (const auto directory = successor()) {
    Place place = directory->place_of(name);
    place.parent = this;
    return place;
  }
  return {.kind = is_temporary_name(name) ? Place::Kind::kReserved : Place::Kind::kScratch,
          .name = std::string(name),
          .parent = this,
          .scratch_path = join_path(path(), name),
          .pass = std::move(passing)};
}

std::optional<Entry> ScratchNode::lookup(const Caller& caller, std::string_view name) {
  const auto passing = pass();
  if (const auto directory = successor()) {
    auto entry = directory->lookup(caller, name);
    if (entry) entry->valid_for = Duration::zero();  // No invalidation would reach it here.
    return entry;
  }
  require_scratch_access(volume(), caller, path(), X_OK);
  return lookup_path(volume(), join_path(path(), name));
}

std::unique_ptr<Handle> ScratchNode::open_directory(const Caller& caller) {
  if (const auto directory = successor()) return directory->open_directory(caller);
  require_scratch_access(volume(), caller, path(), R_OK);
  const auto self = std::static_pointer_cast<ScratchNode>(shared_from_this());
  const Identity identity = Identity::of_backing_file(attributes().stat);
  return std::make_unique<NameListing>(
      identity, identity, [self] { return self->volume().writable().scratch().list(self->path()); });
}

void scratch_changed(const Volume& volume, const Place& place) {
  if (place.directory == nullptr) return;
  place.directory->watched().touch();
  if (!looks_like_record_name(place.name)) return;
  volume.scheduler.after(kLingerTime, [&volume, path = place.scratch_path,
                                       shown = join_path(place.directory->watched().path(), place.name)] {
    if (const auto stat = volume.writable().scratch().stat(path); stat && stat->is_regular()) {
      volume.store.log().once(
          LogLevel::kWarning, path,
          fmt::format("{} is a scratch file, which storh does not see; a record's name is "
                      "<id>.jsonc, and storhfs id makes an id",
                      shown));
    }
  });
}

}  // namespace storhfs
