#include "engine/store/watched_directory.h"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <limits>

#include "engine/format/layout.h"
#include "engine/util/error.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

/// A directory that we may not enter shows as a plain one, which fails when it is listed.
std::optional<Site> site_if_readable(const Directory& root, const std::string& path) {
  return unless_it_fails_with({EACCES}, [&] { return find_site(root, path); });
}

Occupants occupants_if_readable(const Directory& root, const std::string& path) {
  return unless_it_fails_with({EACCES}, [&] { return Occupants::of(root, path); });
}

}  // namespace

void WatchedDirectory::start_once() {
  if (watches_) return;
  try {
    adopt_engine();
    refresh_stat(false);
  } catch (...) {
    watches_.reset();
    throw;
  }
}

void WatchedDirectory::adopt_engine() {
  auto watches = store_.watcher().make_set(store_.root(), [weak = weak_from_this()](auto events) {
    if (const auto watched = weak.lock()) watched->handle(events);
  });
  watches->add(path_);
  // The first record in data/ makes a plain directory a collection.
  watches->add(join_path(path_, layout::kData));
  if (may_be_state(path_)) watches->add(std::string(parent_path(path_)));
  auto site = site_if_readable(store_.root(), path_);
  occupants_ = occupants_if_readable(store_.root(), path_);
  auto collection = site ? store_.open(*site, watches) : nullptr;
  watches_ = std::move(watches);
  site_ = std::move(site);
  collection_ = std::move(collection);
  subdirectories_.reset();
  watch_rivals();
}

/// A line in a log that does not show can make it the one that does.
void WatchedDirectory::watch_rivals() {
  if (!occupants_.settled && occupants_.own(layout::kSegments))
    watches_->add(join_path(path_, layout::kSegments));
}

bool WatchedDirectory::shows(std::string_view name) const {
  return (!site_ || site_->state.empty()) &&
         why_hidden(store_.root(), occupants_, join_path(path_, name)).empty();
}

void WatchedDirectory::refresh_stat(bool listing_changed) {
  stat_ = store_.root().stat_of(site_ ? site_->collection : path_);
  if (stat_ && (!stat_->is_directory() || stat_->links == 0)) stat_.reset();
  if (!stat_) return;
  const Footprint hidden = collection_ ? collection_->footprint() : Footprint();
  if (site_ && !site_->state.empty()) stat_->mtime = WallTime::min();  // That is its parent's.
  shown_mtime_ = std::max({shown_mtime_ + Duration(listing_changed ? 1 : 0), stat_->mtime,
                           hidden.mtime == overridden_mtime_ ? WallTime::min() : hidden.mtime});
  stat_->mtime = shown_mtime_;
  stat_->ctime = std::max(stat_->ctime, shown_mtime_);
  stat_->blocks = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(stat_->blocks + hidden.blocks, std::numeric_limits<std::uint32_t>::max()));
}

std::optional<FileStat> WatchedDirectory::stat() {
  const Lock lock(mutex_);
  start_once();
  return stat_;
}

std::optional<Site> WatchedDirectory::site() {
  const Lock lock(mutex_);
  start_once();
  return site_;
}

bool WatchedDirectory::is_state() {
  const Lock lock(mutex_);
  start_once();
  return site_ && !site_->state.empty();
}

std::shared_ptr<Collection> WatchedDirectory::collection() {
  const Lock lock(mutex_);
  start_once();
  return collection_;
}

bool WatchedDirectory::polled() {
  const Lock lock(mutex_);
  start_once();
  return watches_->polls();
}

void WatchedDirectory::catch_up() {
  Lock lock(mutex_);
  start_once();
  const auto watches = watches_;
  // No watch reaches all that could settle it.
  if (!occupants_.settled && site_if_readable(store_.root(), path_) != site_) watches->renew();
  lock.unlock();
  watches->catch_up();
}

std::span<const std::string_view> WatchedDirectory::states() const {
  return site_ && site_->state.empty() ? site_->layout().states : std::span<const std::string_view>();
}

std::vector<std::string> WatchedDirectory::read_subdirectories() {
  const auto own_states = states();

  std::vector<std::string> names(own_states.begin(), own_states.end());
  std::vector<std::pair<std::string, EntryType>> entries;
  store_.root().list(path_, [&](std::string_view name, EntryType type) { entries.emplace_back(name, type); });
  for (const auto& [name, type] : entries) {
    // It will show once it is a collection.
    if (type == EntryType::kDirectory && name.starts_with('.') && !is_name_of_the_mount(name))
      watches_->add(join_path(path_, name), Interest::kEntriesOnly);
    if (type == EntryType::kDirectory && shows(name)) {
      names.emplace_back(name);
    } else if (is_unrelated_name(name)) {
      store_.log().once(LogLevel::kInfo, "unrelated " + path_,
                        fmt::format("{} is no part of a collection; it and its like in {} are not shown",
                                    join_path(path_, name), shown_path(path_)));
    }
  }
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> WatchedDirectory::subdirectories() {
  const Lock lock(mutex_);
  start_once();
  if (!subdirectories_) subdirectories_ = read_subdirectories();
  return *subdirectories_;
}

bool WatchedDirectory::has_subdirectory(std::string_view name) {
  Lock lock(mutex_);
  start_once();
  if (std::ranges::count(states(), name) > 0) return true;
  if (!shows(name)) return false;
  lock.unlock();
  return store_.root().find_directory(join_path(path_, name)).has_value();
}

std::shared_ptr<WatchedDirectory> WatchedDirectory::open_subdirectory(std::string_view name) {
  auto child = std::make_shared<WatchedDirectory>(store_, shared_from_this(), join_path(path_, name));
  const Lock lock(mutex_);
  start_once();
  sweeper_.sweep_expired(opened_);
  opened_.emplace(name, child);
  return child;
}

void WatchedDirectory::renew_below(const std::string& name) {
  for (auto [at, end] = opened_.equal_range(name); at != end; ++at) {
    const auto child = at->second.lock();
    if (!child) continue;
    const Lock lock(child->mutex_);
    if (child->watches_) child->watches_->renew();
    for (const auto& [grandchild, watched] : child->opened_) child->renew_below(grandchild);
  }
}

/// Returns whether they may be different from when they were last read.
bool WatchedDirectory::reread_subdirectories() {
  if (!subdirectories_) return false;
  const auto before = std::exchange(subdirectories_, std::nullopt);
  try {
    subdirectories_ = read_subdirectories();
  } catch (const Error& error) {
    store_.log().write(LogLevel::kDebug, error.what());  // The next listing meets it again.
  }
  return subdirectories_ != before;
}

bool WatchedDirectory::is_in_dotted_subdirectory(const WatchEvent& event) const {
  return event.path != path_ && parent_path(event.path) == path_ && base_name(event.path).starts_with('.');
}

void WatchedDirectory::detect_again(DirectoryChange& change) {
  if (site_if_readable(store_.root(), path_) != site_) {
    adopt_engine();
    change.doubtful = [](const RecordId&) { return true; };
    change.any_subdirectory = change.listing = true;
    return;
  }
  const Occupants before = std::exchange(occupants_, occupants_if_readable(store_.root(), path_));
  change.any_subdirectory = change.any_subdirectory || occupants_.engines != before.engines;
  watch_rivals();
}

void WatchedDirectory::absorb_subdirectory(const std::string& name, DirectoryChange& change) {
  if (!why_name_is_hidden(occupants_, name).empty()) return;
  change.subdirectories.push_back(name);
  change.listing = true;
  subdirectories_.reset();
  renew_below(name);
}

DirectoryChange WatchedDirectory::absorb_own(std::span<const WatchEvent> events) {
  const std::string data = join_path(path_, layout::kData);
  DirectoryChange change;
  bool detect = !occupants_.settled;
  for (const WatchEvent& event : events) {
    const bool about_self = event.name.empty();
    const bool bears_on_engine = about_self || decides_engine(event.name);
    if (event.path == data) detect = detect || !site_ || event.kind == WatchEvent::Kind::kUnknown;
    if (is_in_dotted_subdirectory(event) && bears_on_engine) change.any_subdirectory = true;
    if (event.kind == WatchEvent::Kind::kContent && !about_self) continue;
    if (event.path != path_) {
      // A state is what its parent makes it.
      if (event.path == parent_path(path_) && bears_on_engine) detect = change.attributes = true;
      continue;
    }
    change.attributes = true;
    change.any_subdirectory = change.any_subdirectory || about_self;
    detect = detect || bears_on_engine;
    if (about_self || event.name == layout::kData) watches_->add(data);
    if (event.is_directory && !about_self) absorb_subdirectory(event.name, change);
  }
  if (detect) detect_again(change);
  if (change.any_subdirectory && reread_subdirectories()) change.listing = true;
  return change;
}

void WatchedDirectory::handle(std::span<const WatchEvent> events) {
  Lock lock(mutex_);
  if (!watches_) return;
  DirectoryChange change = absorb_own(events);
  if (const auto collection = collection_; collection && !change.doubtful) {
    lock.unlock();  // A rescan must not hold up lookups.
    DirectoryChange inner = collection->absorb(events);
    change.records = std::move(inner.records);
    change.doubtful = std::move(inner.doubtful);
    change.listing = change.listing || inner.listing;
    change.attributes = change.attributes || inner.attributes;
    lock.lock();
  }
  if (change.empty()) return;
  refresh_stat(change.listing);
  lock.unlock();
  if (observer_) observer_(change);
}

void WatchedDirectory::touch() {
  Lock lock(mutex_);
  start_once();
  shown_mtime_ = std::max(shown_mtime_ + Duration(1), store_.os().wall_time());
  if (stat_) stat_->ctime = stat_->mtime = shown_mtime_;
  lock.unlock();
  if (observer_) observer_({.listing = true});
}

void WatchedDirectory::set_attributes(const AttributeChange& change) {
  catch_up();
  const Lock lock(mutex_);
  start_once();
  if (!site_ || site_->state.empty()) {
    const Directory directory = store_.root().open_directory(path_);
    directory.apply(change.changing(directory.stat()));
  }
  if (change.mtime) {
    shown_mtime_ = *change.mtime;
    overridden_mtime_ = collection_ ? collection_->footprint().mtime : WallTime::min();
  }
  refresh_stat(false);
}

}  // namespace storhfs
