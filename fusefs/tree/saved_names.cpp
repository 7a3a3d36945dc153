#include "fusefs/tree/saved_names.h"

#include "engine/os/access.h"
#include "fusefs/tree/record_file.h"
#include "fusefs/vfs/generated_file.h"

namespace storhfs {

ContentPtr SavedNames::current(const Slot& slot) {
  const Editor* editor = directory_.find_editor();
  if (const auto change = slot && editor != nullptr ? editor->pending().find(*slot) : std::nullopt)
    return change->content;
  const auto collection = directory_.folder().collection();
  if (!collection) return nullptr;
  return slot ? collection->open(*slot) : collection->description();
}

bool SavedNames::exists(const RecordId& id) {
  const Editor* editor = directory_.find_editor();
  if (const auto change = editor != nullptr ? editor->pending().find(id) : std::nullopt)
    return change->content != nullptr;
  const auto collection = directory_.folder().collection();
  return collection && collection->stat(id);
}

std::shared_ptr<PrivateFile> SavedNames::private_file(const Slot& slot) {
  try {
    auto content = current(slot);
    return content ? std::make_shared<PrivateFile>(directory_.shared(), slot, std::move(content)) : nullptr;
  } catch (const Error&) {
    const auto collection = directory_.folder().collection();
    if (!collection) throw;
    const auto stat = slot ? collection->stat(*slot) : collection->description_stat();
    return stat ? std::make_shared<PrivateFile>(directory_.shared(), slot, *stat, std::current_exception())
                : nullptr;
  }
}

std::optional<Entry> SavedNames::lookup(const Caller& caller, const Slot& slot) {
  Context& context = directory_.context();
  std::shared_ptr<PrivateFile> file;
  if (slot) {
    if (auto entry = directory_.records().lookup(caller, *slot)) return entry;
  } else {
    std::unique_lock lock(mutex_);
    if (caller.thread() == description_remover_ && context.store.os().now() < description_returns_)
      return std::nullopt;
    lock.unlock();
    file = private_file(slot);
  }
  if (!file) {
    std::unique_lock lock(mutex_);
    if (const auto found = created_.find(slot); found != created_.end()) file = found->second.lock();
    lock.unlock();
    if (!file || !file->being_written()) return std::nullopt;
  }
  return uncached_entry(context, file);
}

void SavedNames::require_access(const Caller& caller, const Slot& slot, unsigned rights) {
  if (needs_no_check(caller)) return;
  const auto collection = directory_.folder().collection();
  if (collection) collection->require_access(caller, slot, rights);
}

ContentPtr SavedNames::read(const Caller& caller, const Slot& slot) {
  require_access(caller, slot, R_OK);
  auto content = current(slot);
  if (!content) throw Error(ENOENT, "nothing is saved under this name");
  return content;
}

Created SavedNames::create(const Caller& caller, const Slot& slot, mode_t mode, int flags) {
  Context& context = directory_.context();
  Editor& editor = directory_.editor();
  editor.require_write(caller, slot);
  if (slot) editor.cancel_removal(*slot);
  recreated(slot);
  ContentPtr replaced;
  try {
    replaced = current(slot);
  } catch (const Error& error) {
    context.store.log().write(LogLevel::kDebug, error.what());  // What cannot be read can still be replaced.
  }
  // While it is open it shows as the creator's, so that the kernel lets them set its mode and times.
  const FileStat stat = AttributeChange{.uid = caller.uid(), .gid = caller.gid()}.applied_to(
      made_up_stat(context, S_IFREG | (mode & ACCESSPERMS)));
  const auto file = std::make_shared<PrivateFile>(directory_.shared(), slot, stat, nullptr);
  auto handle = file->open_new(caller, flags, std::move(replaced));
  {
    const std::scoped_lock lock(mutex_);
    if (created_.size() >= tidy_at_) {
      std::erase_if(created_, [](const auto& entry) { return entry.second.expired(); });
      tidy_at_ = 2 * (created_.size() + 1);
    }
    created_[slot] = file;
  }
  return {uncached_entry(context, file), std::move(handle)};
}

void SavedNames::recreated(const Slot& slot) {
  const std::scoped_lock lock(mutex_);
  if (!slot) description_remover_ = -1;
}

bool SavedNames::abandon(const Slot& slot) {
  std::unique_lock lock(mutex_);
  const auto created = created_.extract(slot);
  lock.unlock();
  const auto file = created ? created.mapped().lock() : nullptr;
  if (!file || !file->being_written()) return false;
  file->abandon();
  return true;
}

void SavedNames::remove(const Caller& caller, const Slot& slot, NodeId parent) {
  Context& context = directory_.context();
  Editor& editor = directory_.editor();
  editor.require_write(caller, slot);
  const bool was_draft = abandon(slot);
  if (!slot) {
    const std::scoped_lock lock(mutex_);
    description_remover_ = caller.thread();
    description_returns_ = context.store.os().now() + std::chrono::seconds(1);
    return;
  }
  if (was_draft && !current(slot)) return;
  context.lock_waits.run(caller, parent, editor, [&](const Caller& waiter) { editor.remove(waiter, *slot); });
}

}  // namespace storhfs
