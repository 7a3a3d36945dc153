#include "fusefs/tree/record_files.h"

#include <fmt/format.h>

#include "engine/os/access.h"
#include "engine/util/path.h"
#include "fusefs/tree/limits.h"
#include "fusefs/tree/private_file.h"
#include "fusefs/vfs/generated_file.h"

namespace storhfs {
namespace {

std::string presented_path(const RecordOrDescription& name, const Presentation& presentation) {
  return name ? presentation.path_of(*name) : file_name_of(name);
}

}  // namespace

void HiddenNames::hide(const Caller& caller, std::string file) {
  const Instant now = os_.now();
  const Lock lock(mutex_);
  std::erase_if(hidings_, [&](const auto& entry) { return entry.second.until <= now; });
  hidings_[{caller.thread(), caller.uid()}] = {std::move(file), now + tree_limits::kHiddenTime};
}

bool HiddenNames::hides(const Caller& caller, const std::string& file) {
  const Lock lock(mutex_);
  const auto found = hidings_.find({caller.thread(), caller.uid()});
  return found != hidings_.end() && found->second.file == file && os_.now() < found->second.until;
}

void HiddenNames::show(const std::string& file) {
  const Lock lock(mutex_);
  std::erase_if(hidings_, [&](const auto& entry) { return entry.second.file == file; });
}

ContentPtr RecordFiles::current(const RecordOrDescription& name, const Presentation& presentation) {
  const auto collection = directory_.watched().collection();
  if (name) return presentation.content_of(directory_.overlaid(collection.get()).open(*name));
  return collection ? collection->description() : nullptr;
}

bool RecordFiles::exists(const RecordId& id) {
  return directory_.overlaid(directory_.watched().collection().get()).exists(id);
}

std::shared_ptr<Draft> RecordFiles::unsaved_file(const RecordOrDescription& name,
                                                 const Presentation& presentation) {
  DirectorySaves* saves = presentation.is_whole() ? directory_.find_saves() : nullptr;
  auto draft = saves != nullptr ? saves->drafts.unsaved_file(name) : nullptr;
  if (!draft || (name ? exists(*name) : directory_.watched().collection() != nullptr)) return nullptr;
  return draft;
}

std::optional<FoundFile> RecordFiles::find(const RecordOrDescription& name,
                                           const Presentation& presentation) {
  const std::uint64_t changes = records_.changes();
  // First, because a draft stops being unsaved only after its record is there.
  const auto creation = unsaved_file(name, presentation);
  try {
    if (const ContentPtr content = current(name, presentation))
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

std::shared_ptr<PrivateFile> RecordFiles::private_file(const RecordOrDescription& name,
                                                       const Presentation& presentation) {
  auto found = find(name, presentation);
  return found ? std::make_shared<PrivateFile>(shared(), name, presentation, std::move(*found)) : nullptr;
}

std::optional<Entry> RecordFiles::lookup(const Caller& caller, const RecordOrDescription& name,
                                         const Showing& showing) {
  const auto private_entry = [&]() -> std::optional<Entry> {
    const Volume& volume = directory_.volume();
    const auto file = private_file(name, showing.presentation);
    if (!file) return std::nullopt;
    return volume.is_read_only || volume.saves == nullptr ? volume.kernel.steady.entry_of(file)
                                                          : uncached_entry(volume.kernel.nodes, file);
  };
  if (is_hidden_from(caller, name, showing.presentation)) return std::nullopt;
  if (!name) return private_entry();
  // Whoever wants a name that is being created must find it taken.
  const bool being_created = unsaved_file(name, showing.presentation) != nullptr;
  const auto entry = records_.lookup(caller, *name, showing, private_entry);
  return entry || !being_created ? entry : private_entry();
}

void RecordFiles::require_access(const Caller& caller, const RecordOrDescription& name, unsigned rights) {
  if (needs_no_check(caller)) return;
  if (const auto collection = directory_.watched().collection())
    collection->require_access(caller, name, rights);
}

ContentPtr RecordFiles::read(const Caller& caller, const RecordOrDescription& name,
                             const Presentation& presentation) {
  require_access(caller, name, R_OK);
  auto content = current(name, presentation);
  if (!content) throw Error(ENOENT, "nothing is saved under this name");
  return content;
}

Created RecordFiles::create(const Caller& caller, const RecordOrDescription& name,
                            const Presentation& presentation, NewMode mode, int flags) {
  const Volume& volume = directory_.volume();
  DirectorySaves& saves = directory_.saves();
  saves.pipeline.require_write(caller, name);
  if (name && !presentation.is_whole()) {
    if (!exists(*name)) throw Error(ENOENT, "there is no such record");
    require_access(caller, name, presentation.rights_to_save());
  }
  const NameLocks::Held held = saves.lock_name(name);
  // While it is open it shows as the creator's, so that the kernel lets them set its mode and times.
  FoundFile found{.stat = AttributeChange{.uid = caller.uid(), .gid = caller.gid()}.applied_to(
                      made_up_stat(volume.store.os(), S_IFREG | (mode.masked() & ACCESSPERMS)))};
  const bool was_removed =
      !name || is_hidden_from(caller, name, presentation) ||
      directory_.overlaid(nullptr).how_shown(*name) == OverlaidRecords::Shown::kPendingRemoval;
  reclaim(name, presentation);
  try {
    found.content = current(name, presentation);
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
  const bool is_made = presentation.is_whole() && (!found.content || was_removed);
  const auto file = std::make_shared<PrivateFile>(shared(), name, presentation, std::move(found));
  auto handle =
      file->open_new(caller, flags, is_made ? saves.pipeline.private_mode(name, mode.asked) : std::nullopt);
  return {uncached_entry(volume.kernel.nodes, file), std::move(handle)};
}

void RecordFiles::set_attributes(const Caller& caller, const RecordOrDescription& name,
                                 const AttributeChange& change) {
  DirectorySaves& saves = directory_.saves();
  const NameLocks::Held held = saves.lock_name(name);
  saves.pipeline.set_attributes(caller, name, change);
}

void RecordFiles::remove(const Caller& caller, const RecordOrDescription& name,
                         const Presentation& presentation, NodeId parent) {
  DirectorySaves& saves = directory_.saves();
  saves.pipeline.require_write(caller, name);
  if (!presentation.is_whole()) {
    hide_from(caller, name, presentation);
    return;
  }
  directory_.volume().writable().lock_retries().run(
      caller, parent, [&](const Caller& waiter, LockRetries::Seen& /*seen*/) {
        const NameLocks::Held held = saves.lock_name(name);
        if (!name) {
          hide_from(caller, name, presentation);
        } else if (!unsaved_file(name)) {
          saves.removals.remove(waiter, *name, presentation, [](const Content& /*removed*/) {});
        }
        saves.drafts.take(name).orphan("was removed");
      });
}

void RecordFiles::note_on_field(const RecordId& id, const Presentation& presentation, std::string_view note) {
  const std::string shown = join_path(directory_.watched().path(), presented_path(id, presentation));
  std::vector<std::string> lines;
  if (!note.empty()) lines.push_back(fmt::format("{}: {}", shown, note));
  directory_.volume().writable().authors().notes.set(
      shown, directory_.saves().writer.current()->backing_path(id), lines);
}

void RecordFiles::hide_from(const Caller& caller, const RecordOrDescription& name,
                            const Presentation& presentation) {
  hidden_.hide(caller, presented_path(name, presentation));
  if (name)
    note_on_field(*name, presentation,
                  "removing a field's file changes nothing; storhfs update --unset removes a field");
}

bool RecordFiles::is_hidden_from(const Caller& caller, const RecordOrDescription& name,
                                 const Presentation& presentation) {
  return (!name || !presentation.is_whole()) && hidden_.hides(caller, presented_path(name, presentation));
}

void RecordFiles::reclaim(const RecordOrDescription& name, const Presentation& presentation) {
  if (name && presentation.is_whole()) {
    directory_.saves().overlay.cancel_removal(*name);
    return;
  }
  hidden_.show(presented_path(name, presentation));
  if (name) note_on_field(*name, presentation, {});
}

}  // namespace storhfs
