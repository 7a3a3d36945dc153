#include "fusefs/tree/store_directory.h"

#include "engine/format/detection.h"

namespace storhfs {

void StoreDirectory::attach(const std::shared_ptr<DirectorySaves>& saves) {
  std::call_once(attached_, [&] {
    saves->overlay.observe(
        [weak = std::weak_ptr(std::static_pointer_cast<StoreDirectory>(shared_from_this()))](
            const std::vector<RecordId>& records, Overlay::Listing listing) {
          if (const auto alive = weak.lock()) alive->edited(records, listing);
        });
    saves_ = (kept_saves_ = saves).get();
  });
}

void StoreDirectory::sync(const Caller& caller) {
  if (Saves* all = volume().saves) all->sync(caller, watched_->path());
}

DirectorySaves& StoreDirectory::saves() {
  if (saves_ == nullptr) attach(volume().writable().of(watched_->path()));
  return *saves_;
}

void StoreDirectory::resume_saves() {
  if (const auto saves = volume().saves != nullptr ? volume().saves->find(watched_->path()) : nullptr)
    attach(saves);
}

std::string StoreDirectory::backing_path() const {
  const auto site = watched_->site();
  return site ? site->collection : watched_->path();
}

FileVersion StoreDirectory::file_version(const RecordId& id, const Presentation& presentation,
                                         std::shared_ptr<OpenVersion> text) const {
  const std::string& path = watched_->path();
  const auto site = may_be_state(path) ? watched_->site() : std::nullopt;
  return FileVersion::of(HoldKeys::of(site ? site->collection : path, id, presentation),
                         {std::move(text), site ? site->state : ""});
}

}  // namespace storhfs
