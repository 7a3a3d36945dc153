#include "fusefs/views/store_directory.h"

#include "engine/base/access.h"
#include "engine/base/path.h"
#include "fusefs/views/record_file.h"
#include "fusefs/views/reserved_names.h"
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
  return directory;
}

StoreDirectory::StoreDirectory(Context& context, std::shared_ptr<StoreDirectory> parent,
                               std::shared_ptr<Folder> folder)
    : context_(context),
      parent_(std::move(parent)),
      folder_(std::move(folder)),
      identity_(parent_ ? parent_->identity_.child(base_name(folder_->path())) : Identity::root()),
      records_(*this) {}

Attributes StoreDirectory::attributes() {
  const auto stat = folder_->stat();
  if (stat) return {identity_.applied_to(*stat), kUntilInvalidated};
  // A store that has vanished must not look empty to a backup.
  if (is_root()) throw Error(EIO, context_.store.path() + " is gone");
  throw Error(ENOENT, folder_->path() + " is gone");
}

std::optional<Entry> StoreDirectory::lookup(const Caller& caller, std::string_view name) {
  if (const auto record = RecordId::from_file_name(name); record && folder_->collection()) {
    return records_.lookup(caller, *record);
  }
  if (const ReservedName* reserved = find_reserved_name(*this, name))
    return reserved->lookup(*this, caller, name);
  return lookup_subdirectory(name);
}

std::optional<Entry> StoreDirectory::lookup_subdirectory(std::string_view name) {
  if (!folder_->has_subfolder(name)) return std::nullopt;
  const auto child = std::static_pointer_cast<StoreDirectory>(
      children_.find_or_make(name, [&] { return make(context_, shared(), folder_->open_subfolder(name)); }));
  if (!child->folder_->stat()) folder_->catch_up();  // It was gone, and the news of its return is on the way.
  if (!child->folder_->stat()) child->folder_->catch_up();
  // The attributes are not to be kept: an invalidation sent before the kernel has made the inode is lost.
  const Attributes attributes{child->attributes().stat};
  return Entry{context_.nodes.remember(child), attributes, kUntilInvalidated};
}

std::vector<Listing::Name> StoreDirectory::other_names() {
  std::vector<Listing::Name> names;
  for (const std::string& name : folder_->subfolders()) {
    names.push_back({name, S_IFDIR, identity_.child(name).inode()});
  }
  return names;
}

std::unique_ptr<Handle> StoreDirectory::open_directory(const Caller& caller) {
  folder_->catch_up();
  attributes();
  require_access(caller, context_.store.root(), folder_->path(), R_OK);
  auto collection = folder_->collection();
  if (collection) collection->require_listing(caller);
  return std::make_unique<StoreListing>(shared(), std::move(collection));
}

std::shared_ptr<Node> StoreDirectory::record_node(NodeId node, const RecordVersion& version) {
  return std::make_shared<SharedRecordFile>(shared(), node, version);
}

void StoreDirectory::apply(const Change& change) {
  if (change.listing) listing_gate_.listing_changed();
  context_.invalidations.drop_attributes(id());
  records_.apply(change);
  // Dropping a directory's entry drops everything under it and upsets getcwd, so only do it when it is gone.
  for (const std::string& name : change.any_folder ? children_.names() : change.folders) {
    if (find_reserved_name(*this, name) == nullptr && !folder_->has_subfolder(name)) {
      context_.invalidations.drop_entry(id(), name);
    }
  }
}

}  // namespace storhfs
