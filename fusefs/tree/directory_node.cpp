#include "fusefs/tree/directory_node.h"

#include "engine/durable/last_rights.h"
#include "engine/os/access.h"
#include "engine/snapshot/snapshots.h"
#include "engine/store/hidden_rights.h"
#include "engine/util/path.h"
#include "fusefs/tree/directory_listing.h"
#include "fusefs/tree/hidden_scratch.h"
#include "fusefs/tree/limits.h"
#include "fusefs/tree/scratch_directory_node.h"
#include "fusefs/tree/shared_record_file.h"

namespace storhfs {

std::shared_ptr<DirectoryNode> DirectoryNode::make_top(Position position) {
  auto watched = std::make_shared<WatchedDirectory>(position.volume->store, nullptr, "");
  return make(std::move(position), nullptr, std::move(watched));
}

std::shared_ptr<DirectoryNode> DirectoryNode::make(Position position, std::shared_ptr<DirectoryNode> parent,
                                                   std::shared_ptr<WatchedDirectory> watched) {
  auto directory =
      std::make_shared<DirectoryNode>(std::move(position), std::move(parent), std::move(watched));
  directory->watched().observe([weak = std::weak_ptr(directory)](const DirectoryChange& change) {
    if (const auto alive = weak.lock()) alive->apply(change);
  });
  directory->resume_saves();
  return directory;
}

/// The watcher will tell us too, but whoever made the change must see it at once.
void DirectoryNode::edited(const std::vector<RecordId>& records, Overlay::Listing listing) {
  const bool listing_changed = listing == Overlay::Listing::kChanged;
  for (const RecordId& id : records) {
    records_.invalidate(id);
    edits_.add(id, store().os().now());
  }
  const auto collection = watched().collection();
  // Another writer may have just made the collection.
  const bool catches_up = !collection || (!listing_changed && records.size() != 1);
  if (catches_up) watched().catch_up();
  if (listing_changed || (!catches_up && collection->refresh(records.front()))) watched().touch();
}

DirectoryNode::DirectoryNode(Position position, std::shared_ptr<DirectoryNode> parent,
                             std::shared_ptr<WatchedDirectory> watched)
    : StoreDirectory(std::move(position), std::move(watched)),
      parent_(std::move(parent)),
      scratch_top_(volume().saves != nullptr ? volume().saves->scratch().enter(this->watched().path())
                                             : nullptr) {}

const std::optional<Ownership>& DirectoryNode::narrowed_rights() {
  if (!volume().is_for_copying) return narrowed_rights_;
  std::call_once(narrowed_, [&] {
    const auto site = watched().site();
    if (const HiddenRights hidden = site ? hidden_rights_of(store().root(), *site) : HiddenRights();
        !hidden.empty())
      narrowed_rights_ = rights_for_copy(hidden);
  });
  return narrowed_rights_;
}

Acl DirectoryNode::acl(AclKind kind) {
  const auto& rights = narrowed_rights();
  return rights && kind == AclKind::kAccess ? rights->acl : StoreDirectory::acl(kind);
}

Attributes DirectoryNode::attributes() {
  // A queue's description may have just replaced the directory with a state.
  if (may_be_state(watched().path()) && !watched().stat()) watched().catch_up();
  auto stat = watched().stat();
  if (const auto& rights = stat ? narrowed_rights() : narrowed_rights_; stat && rights)
    stat = AttributeChange{rights->mode, rights->uid, rights->gid}.applied_to(*stat);
  if (stat) return {identity().applied_to(*stat), kUntilInvalidated};
  // A store that has vanished must not look empty to a backup.
  if (is_root()) throw Error(EIO, volume().store.path() + " is gone");
  throw Error(ENOENT, watched().path() + " is gone");
}

Attributes DirectoryNode::lend_attributes(NodeId borrower, Identity identity) {
  Lock lock(borrowers_mutex_);
  if (borrowers_.size() >= tree_limits::kMostBorrowers && !borrowers_.contains(borrower))
    volume().kernel.invalidations.drop_attributes(borrowers_.extract(borrowers_.begin()).value());
  borrowers_.insert(borrower);
  lock.unlock();
  return {identity.applied_to(attributes().stat), kUntilInvalidated};
}

void DirectoryNode::recall_attributes() {
  Lock lock(borrowers_mutex_);
  const std::set<NodeId> borrowers = std::exchange(borrowers_, {});
  lock.unlock();
  for (const NodeId borrower : borrowers) volume().kernel.invalidations.drop_attributes(borrower);
}

Attributes DirectoryNode::set_attributes(const Caller& caller, const AttributeChange& change,
                                         std::optional<std::uint64_t> /*size*/) {
  std::ignore = volume().writable();
  require_change(caller, store().root(), backing_path(), change);
  const WallTime before = attributes().stat.mtime;
  if (change.changes_rights()) {
    saves().pipeline.ledger_rights().require_state_kept_private(caller, change);
    saves().writer.change_directory_rights(caller, [&] { watched().set_attributes(change); });
    keep_last_rights(store().tree(), std::array{watched().path()});
  } else {
    watched().set_attributes(change);
  }
  recall_attributes();
  // An earlier mtime may be the very one at which the kernel cached another listing.
  if (change.mtime && *change.mtime < before) volume().kernel.invalidations.drop_pages(id());
  return {attributes().stat};
}

const ReservedName* DirectoryNode::find_reserved_name(std::string_view name) const {
  const ReservedNames& names = volume().reserved_names;
  using enum ReservedName::Scope;
  const ReservedName::Scope top = is_root() ? kRoot : kTopOfSnapshot;
  const auto found = std::ranges::find_if(names, [&](const ReservedName& reserved) {
    return reserved.name == name && (reserved.scope == kEverywhere || (!parent_ && reserved.scope == top));
  });
  return found == names.end() ? nullptr : &*found;
}

Place DirectoryNode::place_of(std::string_view name) {
  Place place{.kind = Place::Kind::kScratch,
              .name = std::string(name),
              .parent = this,
              .directory = this,
              .record = RecordId::from_file_name(name)};
  const auto site = place.record ? std::nullopt : watched().site();
  if (place.record || (name == kDescriptionName && (!site || site->state.empty()))) {
    place.kind = Place::Kind::kRecordFile;
    if (place.record) place.presentation = volume().presentation;
  } else if (find_reserved_name(name) != nullptr || is_temporary_name(name) || name == kDescriptionName ||
             (site && layout_of(site->engine).owns(name))) {
    place.kind = Place::Kind::kReserved;
  } else if (watched().has_subdirectory(name)) {
    place.kind = Place::Kind::kSubdirectory;
  } else {
    place.scratch_path = scratch_top_ ? join_path(*scratch_top_, name) : "";
  }
  return place;
}

std::optional<Entry> DirectoryNode::lookup(const Caller& caller, std::string_view name) {
  Place place = place_of(name);
  if (place.kind == Place::Kind::kScratch && may_be_state(name)) {
    watched().catch_up();  // A queue's description may have just replaced the directory with a state.
    place = place_of(name);
  } else if ((place.kind == Place::Kind::kScratch || place.kind == Place::Kind::kSubdirectory) &&
             name.starts_with('.') && volume().saves != nullptr) {
    // It may be a directory that is moving into the store, and is only half there.
    auto pass = volume().saves->scratch().gate().pass();
    place = place_of(name);
    place.pass = std::move(pass);
  }
  switch (place.kind) {
    case Place::Kind::kRecordFile:
      if (!place.record && is_to_be_made(caller, name)) return std::nullopt;
      if (!place.record) return names_.lookup(caller, place.record, {place.presentation});
      return demand_.note_lookup(*place.record, names_.lookup(caller, place.record, {place.presentation}));
    case Place::Kind::kSubdirectory:
      if (is_to_be_made(caller, name)) return std::nullopt;
      return lookup_subdirectory(name);
    case Place::Kind::kScratch:
      require_access(caller, store().root(), backing_path(), X_OK);
      return volume().saves == nullptr ? std::nullopt : lookup_scratch(volume(), place.scratch_path);
    default:
      const ReservedName* reserved = find_reserved_name(name);
      return reserved != nullptr && reserved->lookup != nullptr ? reserved->lookup(*this, caller, name)
                                                                : std::nullopt;
  }
}

std::shared_ptr<DirectoryNode> DirectoryNode::subdirectory(std::string_view name) {
  return std::static_pointer_cast<DirectoryNode>(children_.find_or_make(name, [&] {
    return make({identity().child(name), identity(), position().volume}, shared(),
                watched().open_subdirectory(name));
  }));
}

bool DirectoryNode::is_to_be_made(const Caller& caller, std::string_view name) {
  const auto site = watched().site();
  return site && (name == kDescriptionName || layout_of(site->engine).has_state(name)) &&
         store().workspace().fresh_collections().is_left_to_make(watched().path(), name, caller.thread());
}

Entry DirectoryNode::lookup_subdirectory(std::string_view name) {
  const auto child = subdirectory(name);
  if (!child->watched().stat())
    watched().catch_up();  // It was gone, and the news of its return is on the way.
  if (!child->watched().stat()) child->watched().catch_up();
  // The attributes are not to be kept: an invalidation sent before the kernel has made the inode is lost.
  const Attributes attributes{child->attributes().stat};
  return Entry{volume().kernel.nodes.remember(child), attributes, kUntilInvalidated};
}

std::vector<Listing::Name> DirectoryNode::other_names() {
  std::vector<Listing::Name> names;
  for (const std::string& name : watched().subdirectories()) {
    names.push_back({name, S_IFDIR, identity().child(name).inode()});
  }
  if (volume().is_for_copying && !parent_ && store().root().stat_of(std::string(kManifestName)))
    names.insert(names.begin(),
                 {std::string(kManifestName), S_IFREG, identity().child(kManifestName).inode()});
  if (volume().saves == nullptr) return names;
  for (Listing::Name& name : volume().writable().scratch().list(*scratch_top_)) {
    if (find_reserved_name(name.text) == nullptr) names.push_back(std::move(name));
  }
  // Where both have a name, the store's directory wins.
  std::ranges::sort(names, {}, [](const Listing::Name& name) {
    return std::pair<std::string_view, bool>(name.text, name.type != S_IFDIR);
  });
  names.erase(std::ranges::unique(names, {}, &Listing::Name::text).begin(), names.end());
  return names;
}

std::shared_ptr<Collection> DirectoryNode::collection_to_list(const Caller& caller) {
  watched().catch_up();
  store().require_present();
  attributes();
  store().source().require_access(caller, backing_path(), R_OK);
  auto collection = watched().collection();
  if (collection) collection->require_listing(caller);
  return collection;
}

std::unique_ptr<Handle> DirectoryNode::open_directory(const Caller& caller, Lister lister) {
  auto collection = collection_to_list(caller);
  if (volume().saves != nullptr && !volume().is_read_only) uncover_hidden_scratch(*this);
  return std::make_unique<DirectoryListing>(shared(), std::move(collection), lister);
}

std::shared_ptr<Node> DirectoryNode::record_node(NodeId node, const RecordVersion& version) {
  return std::make_shared<SharedRecordFile>(names_.shared(), node, version, volume().presentation);
}

void DirectoryNode::prefetch(const Caller& reader) {
  volume().kernel.prefetcher.run_if_due(reader, demand_, [&] { return path_in_mount(); });
}

void DirectoryNode::apply(const DirectoryChange& change) {
  if (change.listing) listing_gate_.listing_changed();
  volume().kernel.invalidations.drop_attributes(id());
  recall_attributes();
  records_.apply(change);
  if (DirectorySaves* saves = find_saves()) saves->notice_changes(change);
  // Dropping a directory's entry drops everything under it and upsets getcwd, so only do it when it is gone.
  for (const std::string& name : change.any_subdirectory ? children_.names() : change.subdirectories) {
    const ReservedName* reserved = find_reserved_name(name);
    const bool is_gone = reserved != nullptr
                             ? reserved->scope == ReservedName::Scope::kEverywhere && !watched().site()
                             : !watched().has_subdirectory(name);
    if (is_gone) volume().kernel.invalidations.drop_entry(id(), name);
  }
}

}  // namespace storhfs
