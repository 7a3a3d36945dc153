#include "fusefs/tree/saved_names.h"

#include "engine/os/access.h"
#include "fusefs/tree/private_file.h"
#include "fusefs/vfs/generated_file.h"

namespace storhfs {

ContentPtr SavedNames::current(const SavedName& name) {
  const auto collection = directory_.watched().collection();
  if (name) return directory_.overlaid(collection.get()).open(*name);
  return collection ? collection->description() : nullptr;
}

bool SavedNames::exists(const RecordId& id) {
  return directory_.overlaid(directory_.watched().collection().get()).exists(id);
}

std::shared_ptr<Draft> SavedNames::unsaved_file(const SavedName& name) {
  DirectorySaves* saves = directory_.find_saves();
  auto draft = saves != nullptr ? saves->drafts.unsaved_file(name) : nullptr;
  if (!draft || (name ? exists(*name) : directory_.watched().collection() != nullptr)) return nullptr;
  return draft;
}

std::optional<FoundFile> SavedNames::find(const SavedName& name) {
  const std::uint64_t changes = directory_.records().changes();
  // First, because a draft stops being unsaved only after its record is there.
  const auto creation = unsaved_file(name);
  try {
    if (const ContentPtr content = current(name))
      return FoundFile{.stat = content->stat(), .content = content, .changes = changes};
  } catch (const Error&) {
    const auto collection = directory_.watched().collection();
    if (!collection) throw;
    if (const auto stat = name ? collection->stat(*name) : collection->description_stat())
      return FoundFile{.stat = *stat, .failure = std::current_exception()};
  }
  if (!creation) return std::nullopt;
  return FoundFile{.stat = creation->stat(), .creation = creation};
}

std::shared_ptr<PrivateFile> SavedNames::private_file(const SavedName& name) {
  auto found = find(name);
  return found ? std::make_shared<PrivateFile>(directory_.shared(), name, std::move(*found)) : nullptr;
}

std::optional<Entry> SavedNames::lookup(const Caller& caller, const SavedName& name) {
  if (name) {
    // Whoever wants a name that is being created must find it taken.
    const bool being_created = unsaved_file(name) != nullptr;
    if (auto entry = directory_.records().lookup(caller, *name); entry || !being_created) return entry;
  } else if (hides_description_from(caller)) {
    return std::nullopt;
  }
  const auto file = private_file(name);
  return file ? std::optional(uncached_entry(directory_.volume().kernel.nodes, file)) : std::nullopt;
}

void SavedNames::require_access(const Caller& caller, const SavedName& name, unsigned rights) {
  if (needs_no_check(caller)) return;
  if (const auto collection = directory_.watched().collection())
    collection->require_access(caller, name, rights);
}

ContentPtr SavedNames::read(const Caller& caller, const SavedName& name) {
  require_access(caller, name, R_OK);
  auto content = current(name);
  if (!content) throw Error(ENOENT, "nothing is saved under this name");
  return content;
}

Created SavedNames::create(const Caller& caller, const SavedName& name, mode_t mode, int flags) {
  const Volume& volume = directory_.volume();
  DirectorySaves& saves = directory_.saves();
  saves.pipeline.require_write(caller, name);
  const NameLocks::Held held = saves.lock_name(name);

  // While it is open it shows as the creator's, so that the kernel lets them set its mode and times.
  FoundFile found{.stat = AttributeChange{.uid = caller.uid(), .gid = caller.gid()}.applied_to(
                      made_up_stat(volume.store.os(), S_IFREG | (mode & ACCESSPERMS)))};
  const bool was_removed =
      !name || directory_.overlaid(nullptr).how_shown(*name) == OverlaidRecords::Shown::kPendingRemoval;
  reclaim(name);
  try {
    found.content = current(name);
  } catch (const Error& error) {
    volume.store.log().write(LogLevel::kDebug, error.what());  // What cannot be read can still be replaced.
  }
  if (found.content && was_removed) {
    flags |= O_TRUNC;
  } else if (found.content) {
    // Someone has saved it since the kernel's lookup.
    if ((flags & O_EXCL) != 0) throw Error(EEXIST, "the record exists");
    found.stat = found.content->stat();
    require_access(caller, name, rights_to_open(flags));
  }
  const auto file = std::make_shared<PrivateFile>(directory_.shared(), name, std::move(found));
  auto handle = file->open_new(caller, flags);
  return {uncached_entry(volume.kernel.nodes, file), std::move(handle)};
}

void SavedNames::set_attributes(const Caller& caller, const SavedName& name, const AttributeChange& change) {
  DirectorySaves& saves = directory_.saves();
  const NameLocks::Held held = saves.lock_name(name);
  saves.pipeline.set_attributes(caller, name, change);
}

void SavedNames::remove(const Caller& caller, const SavedName& name, NodeId parent) {
  DirectorySaves& saves = directory_.saves();
  saves.pipeline.require_write(caller, name);
  directory_.volume().writable().lock_waits().run(
      caller, parent, [&](const Caller& waiter, LockWaits::Seen& /*seen*/) {
        const NameLocks::Held held = saves.lock_name(name);
        if (!name) {
          hide_description_from(caller);
        } else if (!unsaved_file(name)) {
          saves.removals.remove(waiter, *name, [](const Content& /*removed*/) {});
        }
        saves.drafts.take(name).orphan("was removed");
      });
}

void SavedNames::hide_description_from(const Caller& caller) {
  const Lock lock(mutex_);
  description_hidden_ = {caller.thread(), caller.uid(),
                         directory_.store().os().now() + std::chrono::seconds(1)};
}

/// Callers without a pid can be told apart only by their user.
bool SavedNames::hides_description_from(const Caller& caller) {
  const Lock lock(mutex_);
  return description_hidden_ && description_hidden_->thread == caller.thread() &&
         description_hidden_->user == caller.uid() &&
         directory_.store().os().now() < description_hidden_->until;
}

void SavedNames::reclaim(const SavedName& name) {
  if (name) {
    directory_.saves().overlay.cancel_removal(*name);
    return;
  }
  const Lock lock(mutex_);
  description_hidden_.reset();
}

}  // namespace storhfs
