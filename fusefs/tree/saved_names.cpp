#include "fusefs/tree/saved_names.h"

#include "engine/os/access.h"
#include "fusefs/tree/record_file.h"
#include "fusefs/vfs/generated_file.h"

namespace storhfs {

ContentPtr SavedNames::current(const SavedName& saved_name) {
  const Editor* editor = directory_.find_editor();
  if (const auto change =
          saved_name && editor != nullptr ? editor->pending().find(*saved_name) : std::nullopt)
    return change->content;
  const auto collection = directory_.watched().collection();
  if (!collection) return nullptr;
  return saved_name ? collection->open(*saved_name) : collection->description();
}

bool SavedNames::exists(const RecordId& id) {
  const Editor* editor = directory_.find_editor();
  if (const auto change = editor != nullptr ? editor->pending().find(id) : std::nullopt)
    return change->content != nullptr;
  const auto collection = directory_.watched().collection();
  return collection && collection->stat(id);
}

std::shared_ptr<PrivateFile> SavedNames::private_file(const SavedName& saved_name) {
  try {
    auto content = current(saved_name);
    return content ? std::make_shared<PrivateFile>(directory_.shared(), saved_name, std::move(content))
                   : nullptr;
  } catch (const Error&) {
    const auto collection = directory_.watched().collection();
    if (!collection) throw;
    const auto stat = saved_name ? collection->stat(*saved_name) : collection->description_stat();
    return stat ? std::make_shared<PrivateFile>(directory_.shared(), saved_name, *stat,
                                                std::current_exception())
                : nullptr;
  }
}

std::optional<Entry> SavedNames::lookup(const Caller& caller, const SavedName& saved_name) {
  Context& context = directory_.context();
  std::shared_ptr<PrivateFile> file;
  if (saved_name) {
    if (auto entry = directory_.records().lookup(caller, *saved_name)) return entry;
  } else {
    std::unique_lock lock(mutex_);
    if (caller.thread() == description_remover_ && context.store.os().now() < description_returns_)
      return std::nullopt;
    lock.unlock();
    file = private_file(saved_name);
  }
  if (!file) {
    std::unique_lock lock(mutex_);
    if (const auto found = created_.find(saved_name); found != created_.end()) file = found->second.lock();
    lock.unlock();
    if (!file || !file->being_written()) return std::nullopt;
  }
  return uncached_entry(context.nodes, file);
}

void SavedNames::require_access(const Caller& caller, const SavedName& saved_name, unsigned rights) {
  if (needs_no_check(caller)) return;
  const auto collection = directory_.watched().collection();
  if (collection) collection->require_access(caller, saved_name, rights);
}

ContentPtr SavedNames::read(const Caller& caller, const SavedName& saved_name) {
  require_access(caller, saved_name, R_OK);
  auto content = current(saved_name);
  if (!content) throw Error(ENOENT, "nothing is saved under this name");
  return content;
}

Created SavedNames::create(const Caller& caller, const SavedName& saved_name, mode_t mode, int flags) {
  Context& context = directory_.context();
  Editor& editor = directory_.editor();
  editor.require_write(caller, saved_name);
  if (saved_name) editor.cancel_removal(*saved_name);
  recreated(saved_name);
  ContentPtr replaced;
  try {
    replaced = current(saved_name);
  } catch (const Error& error) {
    context.store.log().write(LogLevel::kDebug, error.what());  // What cannot be read can still be replaced.
  }
  // While it is open it shows as the creator's, so that the kernel lets them set its mode and times.
  const FileStat stat = AttributeChange{.uid = caller.uid(), .gid = caller.gid()}.applied_to(
      made_up_stat(context.store.os(), S_IFREG | (mode & ACCESSPERMS)));
  const auto file = std::make_shared<PrivateFile>(directory_.shared(), saved_name, stat, nullptr);
  auto handle = file->open_new(caller, flags, std::move(replaced));
  {
    const std::scoped_lock lock(mutex_);
    sweeper_.sweep_expired(created_);
    created_[saved_name] = file;
  }
  return {uncached_entry(context.nodes, file), std::move(handle)};
}

void SavedNames::recreated(const SavedName& saved_name) {
  const std::scoped_lock lock(mutex_);
  if (!saved_name) description_remover_ = -1;
}

bool SavedNames::abandon(const SavedName& saved_name) {
  std::unique_lock lock(mutex_);
  const auto created = created_.extract(saved_name);
  lock.unlock();
  const auto file = created ? created.mapped().lock() : nullptr;
  if (!file || !file->being_written()) return false;
  file->abandon();
  return true;
}

void SavedNames::remove(const Caller& caller, const SavedName& saved_name, NodeId parent) {
  Context& context = directory_.context();
  Editor& editor = directory_.editor();
  editor.require_write(caller, saved_name);
  const bool was_draft = abandon(saved_name);
  if (!saved_name) {
    const std::scoped_lock lock(mutex_);
    description_remover_ = caller.thread();
    description_returns_ = context.store.os().now() + std::chrono::seconds(1);
    return;
  }
  if (was_draft && !current(saved_name)) return;
  context.lock_waits.run(caller, parent, editor,
                         [&](const Caller& waiter) { editor.remove(waiter, *saved_name); });
}

}  // namespace storhfs
