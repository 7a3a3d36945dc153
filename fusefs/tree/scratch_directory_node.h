#pragma once

#include "fusefs/tree/scratch_entry.h"
#include "fusefs/tree/writable_directory.h"

namespace storhfs {

/// A scratch directory. Once it has moved into the store, whoever has it open goes on there.
class ScratchDirectoryNode final : public WritableDirectory {
 public:
  explicit ScratchDirectoryNode(ScratchEntry entry)
      : WritableDirectory(entry.volume()), entry_(std::move(entry)) {}

  void become(std::shared_ptr<WritableDirectory> directory) {
    const Lock lock(mutex_);
    successor_ = std::move(directory);
  }

  Attributes attributes() override;
  Attributes set_attributes(const Caller& caller, const AttributeChange& change,
                            std::optional<std::uint64_t> size) override;
  Acl acl(AclKind kind) override;
  void sync(const Caller& caller) override {
    if (const auto directory = successor()) directory->sync(caller);
  }
  Place place_of(std::string_view name) override;
  std::optional<Entry> lookup(const Caller& caller, std::string_view name) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller, Lister lister) override;

 private:
  std::shared_ptr<WritableDirectory> successor() {
    const Lock lock(mutex_);
    return successor_;
  }

  ScratchEntry entry_;
  Mutex mutex_;
  std::shared_ptr<WritableDirectory> successor_ GUARDED_BY(mutex_);
};

/// The name is never cached, so that a rename can turn it into a record's.
std::optional<Entry> lookup_scratch(const Volume& volume, const std::string& path);

}  // namespace storhfs
