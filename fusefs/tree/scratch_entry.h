#pragma once

#include "fusefs/tree/volume.h"
#include "fusefs/tree/writable_directory.h"

namespace storhfs {

/// A scratch file, directory, symlink, FIFO or socket on disk, wherever it is renamed to.
class ScratchEntry {
 public:
  ScratchEntry(const Volume& volume, const std::string& path)
      : volume_(&volume), item_(space().item_at(path)) {}

  [[nodiscard]] const Volume& volume() const { return *volume_; }
  [[nodiscard]] const ScratchSpace::ItemPtr& item() const { return item_; }
  [[nodiscard]] ScratchSpace::Item state() const { return space().snapshot(*item_); }
  void update(FunctionRef<void(ScratchSpace::Item&)> change) const { space().update(*item_, change); }
  /// It does not move into the store while the result is held.
  [[nodiscard]] std::shared_ptr<void> pass() const { return space().gate().pass(); }
  /// Throws ENOENT once it is removed.
  [[nodiscard]] std::string path() const;
  /// Null once it is removed.
  [[nodiscard]] std::shared_ptr<File> find(int flags) const;
  /// Null unless it is a regular file.
  [[nodiscard]] ContentPtr content() const { return Content::at(space().root(), path()); }
  /// What was set on purpose, and so carries over into the store. Its rights last across mounts.
  [[nodiscard]] AttributeChange chosen() const;
  /// Throws EACCES unless the caller owns it or may read it. A rename needs neither.
  void require_readable(const Caller& caller) const;

  // These take its file, which is null if that is out of reach.
  [[nodiscard]] Attributes attributes(const std::shared_ptr<File>& file) const;
  [[nodiscard]] Attributes set_attributes(const Caller& caller, const std::shared_ptr<File>& file,
                                          const AttributeChange& change,
                                          std::optional<std::uint64_t> size) const;
  /// The last that it had, without a `stat`.
  [[nodiscard]] Attributes shown(const std::optional<FileStat>& stat) const;

  /// Its node, whether or not the kernel knows it.
  template <typename Kind>
  [[nodiscard]] std::shared_ptr<Kind> node() const {
    std::shared_ptr<Kind> found;
    update([&](ScratchSpace::Item& item) {
      found = std::dynamic_pointer_cast<Kind>(item.node.lock());
      if (!found) item.node = found = std::make_shared<Kind>(*this);
    });
    return found;
  }

 private:
  [[nodiscard]] ScratchSpace& space() const { return volume_->writable().scratch(); }

  const Volume* volume_;
  ScratchSpace::ItemPtr item_;
};

/// Throws EACCES unless the caller has `rights` on the scratch file at `path`, and may be in the directory
/// where it shows. They must be able to read the record that we made it a copy of. Someone else's is mostly a
/// copy too, so they must also be able to get at the records, and to read the one whose id is in its name.
void require_scratch_access(const Volume& volume, const Caller& caller, const std::string& path,
                            unsigned rights);

/// Tells the directory, and warns later if a file that looks meant for the store is still there.
void scratch_changed(const Volume& volume, const Place& place);

}  // namespace storhfs
