#include "fusefs/views/store_directory.h"

#include "engine/base/access.h"
#include "engine/base/path.h"
#include "engine/engines.h"
#include "fusefs/views/listing_hint.h"
#include "fusefs/views/record_file.h"
#include "fusefs/views/reserved_names.h"
#include "fusefs/views/scratch_node.h"
#include "fusefs/views/store_listing.h"

namespace storhfs {

std::shared_ptr<StoreDirectory> StoreDirectory::make_root(Context& context) {
  return make(context, nullptr, std::make_shared<Folder>(context.store, nullptr, ""));
}

std::shared_ptr<StoreDirectory> StoreDirectory::make(Context& context, std::shared_ptr<StoreDirectory> parent,
                                                     std::shared_ptr<Folder> folder) {
  auto directory = std::make_shared<StoreDirectory>(context, std::move(parent), std::move(folder));
  directory->folder_->observe([weak = std::weak_ptr(directory)](const Change& change) {
    if (const auto alive = weak.lock()) alive->apply(change);
  });
  if (Editor* editor = context.editors.find(directory->folder_->path())) directory->attach(*editor);
  return directory;
}

void StoreDirectory::attach(Editor& editor) {
  editor.observe(
      [weak = std::weak_ptr(shared())](const std::vector<RecordId>& records, bool listing_changed) {
        if (const auto alive = weak.lock()) alive->edited(records, listing_changed);
      });
  editor_ = &editor;
}

Editor& StoreDirectory::editor() {
  if (editor_ == nullptr) attach(context().editors.of(folder_->path()));
  return *editor_;
}

/// The watcher will tell us too, but whoever made the change must see it at once.
void StoreDirectory::edited(const std::vector<RecordId>& records, bool listing_changed) {
  for (const RecordId& id : records) records_.invalidate(id);
  const auto collection = folder_->collection();
  if (!listing_changed && (!collection || records.size() != 1)) {
    folder_->catch_up();
  } else if (listing_changed || collection->refresh(records.front())) {
    folder_->touch();
  }
}

StoreDirectory::StoreDirectory(Context& context, std::shared_ptr<StoreDirectory> parent,
                               std::shared_ptr<Folder> folder)
    : WritableDirectory(context),
      parent_(std::move(parent)),
      folder_(std::move(folder)),
      identity_(parent_ ? parent_->identity_.child(base_name(folder_->path())) : Identity::root()),
      scratch_top_(ScratchSpace::top_of(folder_->path())),
      records_(*this) {}

Attributes StoreDirectory::attributes() {
  const auto stat = folder_->stat();
  if (stat) return {identity_.applied_to(*stat), kUntilInvalidated};
  // A store that has vanished must not look empty to a backup.
  if (is_root()) throw Error(EIO, context().store.path() + " is gone");
  throw Error(ENOENT, folder_->path() + " is gone");
}

Attributes StoreDirectory::set_attributes(const Caller& /*caller*/, const AttributeChange& change,
                                          std::optional<std::uint64_t> /*size*/) {
  const WallTime before = attributes().stat.mtime;
  folder_->set_attributes(change);
  // An earlier mtime may be the very one at which the kernel cached another listing.
  if (change.mtime && *change.mtime < before) context().invalidations.drop_pages(id());
  return {attributes().stat};
}

Place StoreDirectory::place_of(std::string_view name) {
  Place place{.kind = Place::Kind::kScratch,
              .name = std::string(name),
              .parent = this,
              .directory = this,
              .slot = RecordId::from_file_name(name)};
  const auto site = place.slot ? std::nullopt : folder_->site();
  if (place.slot || (name == kDescriptionName && (!site || site->part.empty()))) {
    place.kind = Place::Kind::kSaved;
  } else if (find_reserved_name(*this, name) != nullptr || is_temporary_name(name) ||
             name == kDescriptionName || (site && traits_of(site->engine).owns(name))) {
    place.kind = Place::Kind::kReserved;
  } else if (folder_->has_subfolder(name)) {
    place.kind = Place::Kind::kFolder;
  } else {
    place.scratch_path = join_path(scratch_top_, name);
  }
  return place;
}

std::optional<Entry> StoreDirectory::lookup(const Caller& caller, std::string_view name) {
  const Place place = place_of(name);
  switch (place.kind) {
    case Place::Kind::kSaved:
      return saves_.lookup(caller, place.slot);
    case Place::Kind::kFolder:
      return lookup_subdirectory(name);
    case Place::Kind::kScratch:
      return ScratchNode::lookup_path(context(), place.scratch_path);
    default:
      const ReservedName* reserved = find_reserved_name(*this, name);
      return reserved != nullptr && reserved->lookup != nullptr ? reserved->lookup(*this, caller, name)
                                                                : std::nullopt;
  }
}

Entry StoreDirectory::lookup_subdirectory(std::string_view name) {
  const auto child = std::static_pointer_cast<StoreDirectory>(
      children_.find_or_make(name, [&] { return make(context(), shared(), folder_->open_subfolder(name)); }));
  if (!child->folder_->stat()) folder_->catch_up();  // It was gone, and the news of its return is on the way.
  if (!child->folder_->stat()) child->folder_->catch_up();
  // The attributes are not to be kept: an invalidation sent before the kernel has made the inode is lost.
  const Attributes attributes{child->attributes().stat};
  return Entry{context().nodes.remember(child), attributes, kUntilInvalidated};
}

std::vector<Listing::Name> StoreDirectory::other_names() {
  std::vector<Listing::Name> names;
  for (const std::string& name : folder_->subfolders()) {
    names.push_back({name, S_IFDIR, identity_.child(name).inode()});
  }
  for (Listing::Name& name : context().scratch.list(scratch_top_)) names.push_back(std::move(name));
  // Where both have a name, the store's directory wins.
  std::ranges::sort(names, {}, [](const Listing::Name& name) {
    return std::pair<std::string_view, bool>(name.text, name.type != S_IFDIR);
  });
  names.erase(std::ranges::unique(names, {}, &Listing::Name::text).begin(), names.end());
  return names;
}

std::unique_ptr<Handle> StoreDirectory::open_directory(const Caller& caller) {
  folder_->catch_up();
  attributes();
  require_access(caller, context().store.root(), folder_->path(), R_OK);
  auto collection = folder_->collection();
  if (collection) collection->require_listing(caller);
  const bool names_only = collection && wants_names_only(caller);
  return std::make_unique<StoreListing>(shared(), std::move(collection), names_only);
}

std::shared_ptr<Node> StoreDirectory::record_node(NodeId node, const RecordVersion& version) {
  return std::make_shared<SharedRecordFile>(shared(), node, version);
}

void StoreDirectory::apply(const Change& change) {
  if (change.listing) listing_gate_.listing_changed();
  context().invalidations.drop_attributes(id());
  records_.apply(change);
  // Dropping a directory's entry drops everything under it and upsets getcwd, so only do it when it is gone.
  for (const std::string& name : change.any_folder ? children_.names() : change.folders) {
    if (find_reserved_name(*this, name) == nullptr && !folder_->has_subfolder(name)) {
      context().invalidations.drop_entry(id(), name);
    }
  }
}

}  // namespace storhfs
