#pragma once

#include <mutex>

#include "engine/store/watched_directory.h"
#include "engine/util/path.h"
#include "fusefs/pending/overlay.h"
#include "fusefs/tree/writable_directory.h"
#include "fusefs/vfs/types.h"

namespace storhfs {

/// A directory of the store as the mount has it: where it stands, and its write path. It knows nothing of the
/// nodes in it, so that they can be built on it.
class StoreDirectory : public WritableDirectory {
 public:
  /// Where a directory stands in the mount.
  struct Position {
    Identity identity;
    Identity parent_identity;
    std::shared_ptr<const Volume> volume;
  };

  StoreDirectory(Position position, std::shared_ptr<WatchedDirectory> watched)
      : WritableDirectory(*position.volume), position_(std::move(position)), watched_(std::move(watched)) {}

  Acl acl(AclKind kind) override { return store().root().open_directory(backing_path()).acl(kind); }
  void sync(const Caller& caller) override;

  [[nodiscard]] WatchedDirectory& watched() const { return *watched_; }
  [[nodiscard]] Store& store() const { return watched_->store(); }
  /// The store's directory that it stands for. That of a queue's state is the queue's.
  [[nodiscard]] std::string backing_path() const;
  [[nodiscard]] std::string path_in_mount() const { return join_path(volume().shown_at, watched_->path()); }
  [[nodiscard]] std::optional<Duration> ttl() const { return volume().ttl(watched_->polled()); }
  [[nodiscard]] Identity identity() const { return position_.identity; }
  [[nodiscard]] Identity parent_identity() const { return position_.parent_identity; }
  [[nodiscard]] Identity identity_of(const RecordOrDescription& name,
                                     const Presentation& presentation) const {
    if (!name) return identity().child(kDescriptionName);
    const Identity record = identity().child(*name);
    // rsync, cp and mv must see that an indented record is the same file, before they remove one of the two.
    return presentation.is_whole() ? record : record.child(presentation.name());
  }
  [[nodiscard]] FileVersion file_version(const RecordId& id, const Presentation& presentation,
                                         std::shared_ptr<OpenVersion> text) const;

  /// Throws EROFS in a snapshot.
  [[nodiscard]] DirectorySaves& saves();
  /// Null while nothing here was ever changed through the mount.
  [[nodiscard]] DirectorySaves* find_saves() const { return saves_; }
  /// `stored` is this directory's collection, or null.
  [[nodiscard]] OverlaidRecords overlaid(Collection* stored) const {
    const DirectorySaves* found = saves_;
    return {found != nullptr ? &found->overlay : nullptr, stored};
  }

 protected:
  [[nodiscard]] const Position& position() const { return position_; }
  /// Takes over the write path that an earlier node of this directory had.
  void resume_saves();

 private:
  /// Hears of the records that the mount itself has changed.
  virtual void edited(const std::vector<RecordId>& records, Overlay::Listing listing) = 0;
  void attach(const std::shared_ptr<DirectorySaves>& saves);

  Position position_;
  std::shared_ptr<WatchedDirectory> watched_;
  std::once_flag attached_;
  std::shared_ptr<DirectorySaves> kept_saves_;
  std::atomic<DirectorySaves*> saves_ = nullptr;
};

}  // namespace storhfs
