#include "fusefs/tree/scratch_node.h"

#include <fmt/core.h>

#include "engine/os/access.h"
#include "engine/util/path.h"
#include "fusefs/tree/directory_node.h"
#include "fusefs/vfs/name_listing.h"

namespace storhfs {
namespace {

constexpr Duration kLingerTime = std::chrono::seconds(3);
constexpr Duration kScratchAttributeTime = std::chrono::seconds(1);

}  // namespace

class ScratchNode::OpenFile final : public Handle {
 public:
  OpenFile(std::shared_ptr<ScratchNode> node, std::shared_ptr<File> file, pid_t opener, int flags)
      : node_(std::move(node)), file_(std::move(file)), opener_(opener), flags_(flags) {}

  std::string read(std::uint64_t offset, std::uint64_t size) override {
    if (const auto draft = node_->draft()) return draft->read(offset, size);
    std::string bytes(size, '\0');
    bytes.resize(file_->read_at(offset, bytes));
    return bytes;
  }

  void write(std::uint64_t offset, std::string_view bytes) override {
    if (Handle* record = as_record()) {
      record->write(offset, bytes);
      return;
    }
    file_->write_at(offset, bytes);
    node_->context().scratch.update(*node_->item_,
                                    [](ScratchSpace::Item& item) { item.chosen.mtime.reset(); });
  }

  void flush(const Caller& caller) override {
    if (Handle* record = as_record()) record->flush(caller);
  }

  void sync(const Caller& caller) override {
    if (Handle* record = as_record()) {
      record->sync(caller);
    } else {
      file_->sync();
    }
  }

  [[nodiscard]] Caching caching() const override { return Caching::kUntilReopened; }

 private:
  Handle* as_record() {
    const std::scoped_lock lock(node_->mutex_);
    if (node_->draft_ && !record_) record_.emplace(node_->draft_, opener_, flags_);
    return record_ ? &*record_ : nullptr;
  }

  std::shared_ptr<ScratchNode> node_;
  std::shared_ptr<File> file_;
  pid_t opener_;
  int flags_;
  std::optional<DraftHandle> record_;  // Guarded by the node's mutex.
};

std::shared_ptr<ScratchNode> ScratchNode::at(Context& context, const std::string& path) {
  std::shared_ptr<Node> node;
  context.scratch.with_item(path, [&](const ScratchSpace::ItemPtr& item) {
    node = item->node.lock();
    if (!node) item->node = node = std::make_shared<ScratchNode>(context, item);
  });
  return std::static_pointer_cast<ScratchNode>(node);
}

std::optional<Entry> ScratchNode::lookup_path(Context& context, const std::string& path) {
  const auto stat = is_temporary_name(base_name(path)) ? std::nullopt : context.scratch.stat(path);
  if (!stat) return std::nullopt;
  const auto node = at(context, path);
  const Attributes attributes = node->shown(stat);
  return Entry{.node = context.nodes.remember(node), .attributes = attributes};
}

std::string ScratchNode::path() const {
  std::string current = context().scratch.snapshot(*item_).path;
  if (current.empty()) throw Error(ENOENT, "the scratch file is gone");
  return current;
}

/// The name is never cached, so that a rename can turn it into a record's.
Entry ScratchNode::entry() {
  const Attributes now = attributes();
  return {.node = context().nodes.remember(shared_from_this()), .attributes = now};
}

void ScratchNode::require_readable(const Caller& caller) const {
  if (needs_no_check(caller)) return;
  const File file = context().store.root().open_file(path(), O_PATH);
  if (file.stat().uid != caller.uid() && !has_access(caller, file, R_OK))
    throw Error(EACCES,
                fmt::format("user {} may not read {}, and so not save it", caller.uid(), base_name(path())));
}

ContentPtr ScratchNode::content() const { return Content::at(context().store.root(), path()); }

std::shared_ptr<Draft> ScratchNode::draft() {
  const std::scoped_lock lock(mutex_);
  return draft_;
}

/// By its path; once it has none, through whoever has it open. Null if there is no way.
std::shared_ptr<File> ScratchNode::file(int flags) {
  if (const std::string current = context().scratch.snapshot(*item_).path; !current.empty()) {
    if (auto found = context().store.root().find_file(current, flags))
      return std::make_shared<File>(std::move(*found));
  }
  const std::scoped_lock lock(mutex_);
  for (const auto& weak : open_files_) {
    if (auto open = weak.lock()) return open;
  }
  return nullptr;
}

void ScratchNode::become(DirectoryNode& directory, const SavedName& saved_name, Content saved) {
  const std::scoped_lock lock(mutex_);
  identity_ = directory.identity_of(saved_name);
  const FileStat stat = last_stat_ = saved.stat();
  if (std::ranges::all_of(open_files_, &std::weak_ptr<File>::expired)) return;
  draft_ = std::make_shared<Draft>(directory.editor(), saved_name,
                                   std::make_shared<Content>(std::move(saved)), stat);
}

Attributes ScratchNode::attributes() {
  const auto found = file(O_PATH);
  return shown(found ? std::optional(found->stat()) : std::nullopt);
}

Attributes ScratchNode::shown(const std::optional<FileStat>& now) {
  const std::scoped_lock lock(mutex_);
  if (identity_) return {identity_->applied_to(draft_ ? draft_->stat() : last_stat_), kScratchAttributeTime};
  if (now) last_stat_ = *now;
  if (last_stat_.mode == 0) throw Error(ENOENT, "the scratch file is gone");
  return {last_stat_, kScratchAttributeTime};
}

Attributes ScratchNode::set_attributes(const Caller& caller, const AttributeChange& change,
                                       std::optional<std::uint64_t> size) {
  if (const auto record = draft()) {
    if (size) record->truncate(*size);
    record->set_attributes(caller, change);
    return attributes();
  }
  const auto target = file(size ? O_WRONLY : O_PATH);
  if (!target) throw Error(ENOENT, "the scratch file is gone");
  if (size) target->truncate(*size);
  const AttributeChange needed = change.changing(target->stat());
  target->apply(needed);
  context().scratch.update(*item_, [&](ScratchSpace::Item& item) {
    if (size) item.chosen.mtime.reset();
    // A chown to the owner that it has already is a tool's habit, and must not take a record from its own.
    item.chosen.add({change.mode, needed.uid, needed.gid, change.atime, change.mtime});
  });
  return shown(target->stat());
}

std::unique_ptr<Handle> ScratchNode::adopt(const Caller& caller, File file, int flags) {
  auto shared = std::make_shared<File>(std::move(file));
  const std::scoped_lock lock(mutex_);
  std::erase_if(open_files_, [](const auto& weak) { return weak.expired(); });
  open_files_.push_back(shared);
  return std::make_unique<OpenFile>(std::static_pointer_cast<ScratchNode>(shared_from_this()),
                                    std::move(shared), caller.thread(), flags);
}

std::unique_ptr<Handle> ScratchNode::open(const Caller& caller, int flags) {
  const std::string current = context().scratch.snapshot(*item_).path;
  if (current.empty()) throw Error(ESTALE, "the scratch file was replaced");
  return adopt(caller, context().store.root().open_file(current, flags & (O_ACCMODE | O_TRUNC)), flags);
}

std::string ScratchNode::read_symlink() {
  const auto spot = context().scratch.spot(path());
  return spot.directory.read_symlink(spot.name);
}

Place ScratchNode::place_of(std::string_view name) {
  return {.kind = is_temporary_name(name) ? Place::Kind::kReserved : Place::Kind::kScratch,
          .name = std::string(name),
          .parent = this,
          .scratch_path = join_path(path(), name)};
}

std::optional<Entry> ScratchNode::lookup(const Caller& /*caller*/, std::string_view name) {
  return lookup_path(context(), join_path(path(), name));
}

std::unique_ptr<Handle> ScratchNode::open_directory(const Caller& /*caller*/) {
  const auto self = std::static_pointer_cast<ScratchNode>(shared_from_this());
  const Identity identity = Identity::of_backing_file(attributes().stat);
  return std::make_unique<NameListing>(identity, identity,
                                       [self] { return self->context().scratch.list(self->path()); });
}

void scratch_changed(Context& context, const Place& place) {
  if (place.directory == nullptr) return;
  place.directory->watched().touch();
  if (!place.name.ends_with(".json") && !place.name.ends_with(".jsonc")) return;
  context.scheduler.after(kLingerTime, [&context, path = place.scratch_path,
                                        shown = join_path(place.directory->watched().path(), place.name)] {
    if (const auto stat = context.scratch.stat(path); stat && stat->is_regular()) {
      context.store.log().once(
          LogLevel::kWarning, path,
          fmt::format("{} is a scratch file, which storh does not see; a record's name is "
                      "<id>.jsonc, and storhfs id makes an id",
                      shown));
    }
  });
}

}  // namespace storhfs
