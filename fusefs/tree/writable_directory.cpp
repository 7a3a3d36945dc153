#include "fusefs/tree/writable_directory.h"

#include <fmt/format.h>

#include "engine/os/access.h"
#include "engine/util/path.h"
#include "fusefs/tree/adoption.h"
#include "fusefs/tree/directory_moves.h"
#include "fusefs/tree/directory_node.h"
#include "fusefs/tree/moves.h"
#include "fusefs/tree/scratch_file_node.h"
#include "fusefs/tree/subdirectories.h"

namespace storhfs {
namespace {

/// Stops the clock of the directory's removals for the length of a request.
std::optional<RemovalClock::NameChange> name_change_at(const Place& place, const Caller& caller) {
  if (place.directory == nullptr) return std::nullopt;
  return std::optional<RemovalClock::NameChange>(
      std::in_place, place.directory->saves().flusher.removal_clock(), caller.thread());
}

/// Whoever names a file like a record, but for the version of the UUID, means it for the store.
void refuse_other_uuid(const Caller& caller, const Place& place) {
  if (place.kind != Place::Kind::kScratch || place.directory == nullptr ||
      !RecordId::is_other_uuid_name(place.name))
    return;
  const Error error(EBADMSG,
                    "storh's ids are UUIDv7, and this name is another kind of UUID; storhfs id makes an id");
  const DirectoryNode& directory = *place.directory;
  directory.volume().writable().refusals().add({join_path(directory.watched().path(), place.name),
                                                directory.backing_path(),
                                                {caller.uid(), caller.gid(), S_IRUSR | S_IWUSR}},
                                               {}, error);
  throw Error(error);
}

void note_made_directory(const Place& place) {
  place.directory->store().workspace().fresh_collections().made_directory(
      join_path(place.directory->watched().path(), place.name));
}

/// The collection that saving a file at this place would make, if any.
std::optional<std::string> collection_begun_at(const Volume& volume, const Place& place) {
  if (place.kind == Place::Kind::kRecordFile) {
    WatchedDirectory& directory = place.directory->watched();
    return directory.site() ? std::nullopt : std::optional(directory.path());
  }
  if (place.kind != Place::Kind::kScratch || place.name != kDescriptionName) return std::nullopt;
  // See adopt_dotted_collection().
  const std::string dotted(parent_path(place.scratch_path));
  return join_path(volume.writable().scratch().directory_of(dotted), base_name(dotted));
}

}  // namespace

Place WritableDirectory::place_to_change(const Caller& caller, std::string_view name) {
  std::ignore = volume_.writable();
  Place place = place_of(name);
  if (place.kind != Place::Kind::kScratch || needs_no_check(caller)) return place;
  if (place.directory != nullptr) {
    require_write_in(caller, volume_.store.root(), place.directory->backing_path());
  } else {
    require_scratch_access(volume_, caller, std::string(parent_path(place.scratch_path)), W_OK | X_OK);
  }
  return place;
}

void WritableDirectory::require_scratch(const Caller& caller, const Place& place, std::string_view what) {
  if (place.kind == Place::Kind::kScratch) return;
  const Error error(EPERM, fmt::format("{} cannot be named {}", what, place.name));
  if (place.kind == Place::Kind::kRecordFile) {
    SavePipeline& pipeline = place.directory->saves().pipeline;
    pipeline.require_write(caller, place.record);
    place.directory->names().reclaim(place.record,
                                     place.presentation);  // The tool may have removed the record first.
    pipeline.refuse(place.record, {.submitter = CallerId::of(caller), .presentation = place.presentation},
                    error);
  }
  throw Error(error);
}

Entry WritableDirectory::entry_of_new(const Caller& caller, const Place& place) {
  if (place.kind == Place::Kind::kScratch) scratch_changed(volume_, place);
  const auto entry = lookup(caller, place.name);
  if (!entry) throw Error(ENOENT, place.name + " was removed at once");
  return *entry;
}

bool WritableDirectory::may_keep_attributes(const Caller& caller) {
  return volume_.saves == nullptr || volume_.saves->lock_retries().pass(caller, id());
}

Attributes WritableDirectory::attributes_for(const Caller& caller) {
  const bool may_keep = may_keep_attributes(caller);
  Attributes shown = attributes();
  if (!may_keep) shown.valid_for = Duration::zero();
  return shown;
}

Created WritableDirectory::create(const Caller& caller, std::string_view name, NewMode mode, int flags) {
  const Place place = place_to_change(caller, name);
  const auto change = name_change_at(place, caller);
  if (const auto begun = (flags & O_EXCL) != 0 ? collection_begun_at(volume_, place) : std::nullopt)
    volume_.store.workspace().fresh_collections().expect_copy(*begun, caller.thread());
  if (place.kind == Place::Kind::kRecordFile) {
    return place.directory->names().create(caller, place.record, place.presentation, mode, flags);
  }
  require_scratch(caller, place, "a file");
  refuse_other_uuid(caller, place);
  const auto spot = volume_.writable().scratch().spot(place.scratch_path);
  File file = spot.directory.open_file(spot.name, O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  ScratchSpace::hand_over(file, caller, *this, mode.masked());
  scratch_changed(volume_, place);
  const auto node = ScratchEntry(volume_, place.scratch_path).node<ScratchFileNode>();
  node->entry().update([](ScratchSpace::Item& item) { item.is_new = true; });
  auto handle = node->adopt(caller, std::move(file), flags);
  const Attributes shown = node->attributes();
  return {{.node = volume_.kernel.nodes.remember(node), .attributes = shown}, std::move(handle)};
}

Entry WritableDirectory::make_directory(const Caller& caller, std::string_view name, mode_t mode) {
  const Place place = place_to_change(caller, name);
  const auto change = name_change_at(place, caller);
  if (place.kind == Place::Kind::kSubdirectory) {
    // It has come since the kernel's lookup, or that lookup was told so: see FreshCollections.
    if (!place.directory->subdirectory(name)->watched().is_state())
      throw Error(EEXIST, place.name + " exists");
    require_write_in(caller, volume_.store.root(), place.directory->backing_path());
    note_made_directory(place);
    return entry_of_new(caller, place);
  }
  require_scratch(caller, place, "a directory");
  if (names_store_directory(place)) {
    make_subdirectory(caller, *place.directory, place.name, mode);
    note_made_directory(place);
    return entry_of_new(caller, {.kind = Place::Kind::kSubdirectory, .name = place.name, .parent = this});
  }
  if (!volume_.writable().scratch().make_directory(place.scratch_path))
    throw Error(EEXIST, place.name + " exists");
  ScratchSpace::hand_over(volume_.store.root().open_directory(place.scratch_path), caller, *this, mode);
  return entry_of_new(caller, place);
}

Entry WritableDirectory::make_file(const Caller& caller, std::string_view name, mode_t mode) {
  const Place place = place_to_change(caller, name);
  const auto change = name_change_at(place, caller);
  require_scratch(caller, place, "a FIFO, a socket or an empty file");
  const auto spot = volume_.writable().scratch().spot(place.scratch_path);
  spot.directory.make_file(spot.name, (mode & S_IFMT) | S_IRUSR | S_IWUSR);
  ScratchSpace::hand_over(spot.directory.open_file(spot.name, O_PATH), caller, *this, mode & ALLPERMS);
  return entry_of_new(caller, place);
}

Entry WritableDirectory::make_symlink(const Caller& caller, std::string_view name,
                                      const std::string& target) {
  const Place place = place_to_change(caller, name);
  const auto change = name_change_at(place, caller);
  require_scratch(caller, place, "a symlink");
  const auto spot = volume_.writable().scratch().spot(place.scratch_path);
  spot.directory.make_symlink(spot.name, target);
  ScratchSpace::hand_over(spot.directory.open_file(spot.name, O_PATH), caller, *this, 0);
  return entry_of_new(caller, place);
}

Entry WritableDirectory::link(const Caller& caller, Node& source, std::string_view name) {
  Place place = place_to_change(caller, name);
  place.must_be_free = true;
  refuse_other_uuid(caller, place);
  const auto change = name_change_at(place, caller);
  link_file(volume_, caller, source, place);
  return entry_of_new(caller, place);
}

void WritableDirectory::remove_file(const Caller& caller, std::string_view name) {
  const Place place = place_to_change(caller, name);
  const auto change = name_change_at(place, caller);
  if (place.kind == Place::Kind::kRecordFile) {
    place.directory->names().remove(caller, place.record, place.presentation, id());
    return;
  }
  require_scratch(caller, place, "a file");
  volume_.writable().scratch().remove(place.scratch_path, false);
  scratch_changed(volume_, place);
}

void WritableDirectory::remove_directory(const Caller& caller, std::string_view name) {
  const Place place = place_to_change(caller, name);
  const auto change = name_change_at(place, caller);
  if (place.kind == Place::Kind::kSubdirectory) {
    remove_subdirectory(caller, *place.directory, place.name);
    return;
  }
  if (place.kind != Place::Kind::kScratch) throw Error(EPERM, place.name + " belongs to the mount");
  volume_.writable().scratch().remove(place.scratch_path, true);
  scratch_changed(volume_, place);
}

void WritableDirectory::rename(const Caller& caller, std::string_view name, Node& new_parent,
                               std::string_view new_name, bool may_replace) {
  auto* target = dynamic_cast<WritableDirectory*>(&new_parent);
  if (target == nullptr) throw Error(EPERM, "nothing can be moved into this directory");
  std::string scratch_path;
  std::optional<std::string> adopted_as;
  {
    const Place from = place_to_change(caller, name);
    Place to = target->place_to_change(caller, new_name);
    to.must_be_free = !may_replace;
    refuse_other_uuid(caller, to);
    target->require_seen(caller, from, to);
    const auto leaving = name_change_at(from, caller);
    const auto arriving = from.directory != to.directory ? name_change_at(to, caller) : std::nullopt;
    adopted_as = make_way_for_adoption(volume_, caller, from, to);
    if (!adopted_as) move_entry(volume_, caller, from, to);
    scratch_path = adopted_as ? from.scratch_path : to.scratch_path;
  }
  if (adopted_as) {
    adopt_directory(volume_, caller, scratch_path, *adopted_as);
  } else {
    adopt_dotted_collection(volume_, caller, scratch_path);
  }
}

}  // namespace storhfs
