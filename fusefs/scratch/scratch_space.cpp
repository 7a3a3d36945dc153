#include "fusefs/scratch/scratch_space.h"

#include <algorithm>
#include <cerrno>

#include "engine/durable/kept_rights.h"
#include "engine/durable/state_directory.h"
#include "engine/format/description.h"
#include "engine/format/detection.h"
#include "engine/format/document_paths.h"
#include "engine/os/own_rights.h"
#include "engine/util/error.h"
#include "engine/util/path.h"
#include "fusefs/scratch/scratch_file.h"

namespace storhfs {
namespace {

constexpr std::string_view kScratch = "scratch";

}  // namespace

std::string ScratchSpace::top_of(std::string_view store_path) {
  return StateDirectory::path_of(join_path(kScratch, StateDirectory::key_for(store_path)));
}

std::shared_ptr<const std::string> ScratchSpace::enter(const std::string& store_path) {
  const std::string top = top_of(store_path);
  const Lock lock(mutex_);
  const auto is_unused = [](const std::map<std::string, ItemPtr>& items,
                            const std::shared_ptr<Entered>& each) {
    const auto item = items.lower_bound(each->top);
    return each.use_count() == 1 && (item == items.end() || !item->first.starts_with(each->top));
  };
  sweeper_.sweep(directories_, std::bind_front(is_unused, std::cref(items_)));
  std::shared_ptr<Entered>& entered = directories_[top];
  if (!entered) entered = std::make_shared<Entered>(Entered{top, store_path});
  return {entered, &entered->top};
}

std::string ScratchSpace::directory_of(const std::string& path) const {
  const Lock lock(mutex_);
  return directories_.at(path.substr(0, top_of("").size()))->store_path;
}

std::optional<Ownership> ScratchSpace::open_ownership() const {
  if (!detect_engine(root(), "")) return std::nullopt;
  return StateDirectory::writers_only(Ownership::of(root()));
}

bool ScratchSpace::make_directory(const std::string& path) const {
  const Spot place = spot(path);
  const auto open = open_ownership();
  if (!open) return place.directory.make_directory(place.name, S_IRWXU);
  if (!tree_.make_directory(place.directory.open_directory("", O_RDONLY), place.name, *open)) return false;
  ScratchFile::open_up(place.directory.open_directory(place.name), *open);
  return true;
}

void ScratchSpace::open_up_below(const std::string& path, const Ownership& open) const {
  for (const std::string& name : root().names(path)) {
    const auto directory = root().find_directory(join_path(path, name));
    if (!directory) continue;
    ScratchFile::open_up(*directory, open);
    open_up_below(directory->path(), open);
  }
}

void ScratchSpace::open_up_directories() const {
  const std::string all = StateDirectory::path_of(kScratch);
  const auto open = stat(all) ? open_ownership() : std::nullopt;
  if (!open) return;
  for (const std::string& top : root().names(all)) open_up_below(join_path(all, top), *open);
}

void ScratchSpace::outlast_directory(const std::string& store_path) const {
  KeptRights guards;
  for (const std::string& path : {store_path, DocumentPaths(store_path).data()}) {
    if (const auto directory = root().find_directory(path))
      guards.directories.push_back(Ownership::of(*directory));
  }
  const std::string top = top_of(store_path);
  for (const Listing::Name& name : list(top)) {
    const auto file =
        name.type == S_IFLNK ? std::nullopt : root().find_file(join_path(top, name.text), O_PATH);
    if (!file) continue;
    const ScratchFile scratch(*file);
    const Ownership own = scratch.ownership();
    Ownership guarded = guards.for_copy(own, Caller());
    guarded.mode |= own.mode & S_IXUSR;
    if (guarded != own) scratch.apply(change_to(guarded));
  }
}

std::optional<FileStat> ScratchSpace::stat(const std::string& path) const {
  try {
    const auto file = root().find_file(path, O_PATH);
    return file ? std::optional(ScratchFile(*file).stat()) : std::nullopt;
  } catch (const Error& error) {
    if (error.code() != EACCES) throw;
    return std::nullopt;  // We may only read this store.
  }
}

std::vector<Listing::Name> ScratchSpace::list(const std::string& path) const {
  std::vector<Listing::Name> names;
  if (!stat(path)) return names;
  for (std::string& name : root().names(path)) {
    // A backup's manifest comes along with its records. In a copy of the mount it would be out of date.
    const auto found =
        is_temporary_name(name) || name == kManifestName ? std::nullopt : stat(join_path(path, name));
    if (found) names.push_back({std::move(name), static_cast<mode_t>(found->mode & S_IFMT), found->inode});
  }
  return names;
}

/// Those who may write to the root can get here on disk, so it shuts out whomever the directory or its data/
/// does.
Directory ScratchSpace::make_top(const std::string& top) const {
  std::ignore = StateDirectory(tree_).directory(kScratch);
  Ownership owner = StateDirectory::writers_only(Ownership::of(root()));
  if (::geteuid() == 0 && !open_ownership()) {
    KeptRights rights = KeptRights::of(root(), join_path(DocumentPaths(directory_of(top)).data(), "any"));
    rights.directories.erase(rights.directories.begin());  // The root is on the way here too.
    owner = rights.for_copy(owner, Caller());
    owner.mode |= S_IRWXU;
  }
  return tree_.directory(top, owner);
}

ScratchSpace::Spot ScratchSpace::spot(const std::string& path) const {
  const std::string parent(parent_path(path));
  auto directory = root().find_directory(parent);
  if (!directory && parent_path(parent) == StateDirectory::path_of(kScratch)) {
    directory = make_top(parent);
  }
  if (!directory) throw Error(ENOENT, "the scratch directory is gone");
  return {std::move(*directory), std::string(base_name(path))};
}

void ScratchSpace::hand_over(const File& file, const Caller& caller, Node& parent, mode_t mode) {
  const FileStat above = parent.attributes().stat;
  const ScratchFile made(file);
  const FileStat stat = made.stat();
  const bool inherits_group = (above.mode & S_ISGID) != 0;
  AttributeChange change;
  if (::geteuid() == 0) change = {.uid = caller.uid(), .gid = inherits_group ? above.gid : caller.gid()};
  if (!S_ISLNK(stat.mode)) change.mode = mode | (inherits_group && stat.is_directory() ? S_ISGID : 0);
  // In the place of what it has from the state directory. rsync clears an inherited ACL only if it sees one.
  const Acl inherited = parent.acl(AclKind::kDefault);
  if (!S_ISLNK(stat.mode) && inherited != made.acl(AclKind::kAccess)) change.acl = inherited;
  made.apply(change.changing(stat));
}

void ScratchSpace::write_copy(const std::string& path, std::string_view bytes, const Ownership& owner,
                              const FileStat& like, const KeptRights& origin) {
  const Spot target = spot(path);
  const std::string temporary = temporary_name();
  try {
    const File file = target.directory.open_file(temporary, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
    file.write_at(0, bytes);
    ScratchFile(file).set_origin(origin);
    file.set_acl({});  // Not one that it has inherited.
    owner.give_to(file, 0);
    file.apply({.atime = like.atime, .mtime = like.mtime});
    file.sync();
    target.directory.rename(temporary, target.directory, target.name);
  } catch (...) {
    target.directory.try_remove_tree(temporary);
    throw;
  }
  target.directory.open_directory("", O_RDONLY).sync();
  const Lock lock(mutex_);
  forget(path);
}

void ScratchSpace::forget(const std::string& path) {
  if (const auto item = items_.extract(path)) item.mapped()->path.clear();
}

void ScratchSpace::rename(const std::string& from, const std::string& to) {
  const Spot source = spot(from);
  const Spot target = spot(to);
  const Lock lock(mutex_);
  ScratchFile::prepare_removal(target.directory, target.name);
  source.directory.rename(source.name, target.directory, target.name);
  // Between two links to one file the system does nothing, but the kernel has moved the name.
  if (from != to && !source.directory.find_directory(source.name)) source.directory.remove_file(source.name);
  move_items(from, to);
}

std::string ScratchSpace::rename_to_free(const std::string& from, std::string to) {
  const Spot source = spot(from);
  const Spot target = spot(to);
  const Lock lock(mutex_);
  while (!source.directory.rename_if_free(source.name, target.directory, std::string(base_name(to))))
    to += '~';
  move_items(from, to);
  return to;
}

void ScratchSpace::move_items(const std::string& from, const std::string& to) {
  forget(to);
  std::vector<ItemPtr> moved;
  if (const auto item = items_.extract(from)) moved.push_back(item.mapped());
  for (auto below = items_.lower_bound(from + '/');
       below != items_.end() && below->first.starts_with(from + '/');) {
    moved.push_back(below->second);
    below = items_.erase(below);
  }
  for (const ItemPtr& item : moved) items_[item->path.replace(0, from.size(), to)] = item;
}

void ScratchSpace::remove(const std::string& path, bool is_directory) {
  const Spot target = spot(path);
  const Lock lock(mutex_);
  if (is_directory) {
    ScratchFile::prepare_removal(target.directory, target.name);
    target.directory.remove_directory(target.name);
  } else {
    target.directory.remove_file(target.name);
  }
  forget(path);
}

ScratchSpace::ItemPtr ScratchSpace::item_at(const std::string& path) {
  const Lock lock(mutex_);
  ItemPtr& item = items_[path];
  if (!item) item = std::make_shared<Item>(Item{.path = path});
  return item;
}

ScratchSpace::Item ScratchSpace::snapshot(const Item& item) const {
  const Lock lock(mutex_);
  return item;
}

void ScratchSpace::update(Item& item, FunctionRef<void(Item&)> change) const {
  const Lock lock(mutex_);
  change(item);
}

}  // namespace storhfs
