#pragma once

#include "fusefs/tree/volume.h"

namespace storhfs {

class DirectoryNode;
class WritableDirectory;

/// What a name in a directory stands for, whether or not anything has that name yet.
struct Place {
  enum class Kind : std::uint8_t {
    kRecordFile,    ///< A record or `.collection.json`: what is written there is a save.
    kSubdirectory,  ///< A directory of the store.
    kScratch,       ///< Anything else.
    kReserved,      ///< Taken by the mount or by the engine.
  };

  Kind kind;
  std::string name;
  WritableDirectory* parent;
  /// The same as `parent`; null inside a scratch directory.
  DirectoryNode* directory = nullptr;
  RecordOrDescription record;
  std::string scratch_path;
  /// Of a record.
  Presentation presentation;
  /// Inside a scratch directory: it stays one while this is held.
  std::shared_ptr<void> pass;
  /// For the target of a link, or of a rename with RENAME_NOREPLACE.
  bool must_be_free = false;
};

/// Creating, removing and renaming, for the directories of the store and scratch directories alike.
class WritableDirectory : public Node {
 public:
  explicit WritableDirectory(const Volume& volume) : volume_(volume) {}

  [[nodiscard]] const Volume& volume() const { return volume_; }
  virtual Place place_of(std::string_view name) = 0;

  Attributes attributes_for(const Caller& caller) override;
  Created create(const Caller& caller, std::string_view name, NewMode mode, int flags) override;
  Entry make_directory(const Caller& caller, std::string_view name, mode_t mode) override;
  Entry make_file(const Caller& caller, std::string_view name, mode_t mode) override;
  Entry make_symlink(const Caller& caller, std::string_view name, const std::string& target) override;
  Entry link(const Caller& caller, Node& source, std::string_view name) override;
  void remove_file(const Caller& caller, std::string_view name) override;
  void remove_directory(const Caller& caller, std::string_view name) override;
  void rename(const Caller& caller, std::string_view name, Node& new_parent, std::string_view new_name,
              bool may_replace) override;

 protected:
  /// Whether the kernel may keep the attributes that this caller has asked for. See LockRetries.
  [[nodiscard]] bool may_keep_attributes(const Caller& caller);
  /// Throws if moving `from` to `to`, which is here, would replace a record that its writer cannot see.
  virtual void require_seen(const Caller& /*caller*/, const Place& /*from*/, const Place& /*to*/) {}

 private:
  /// Throws unless the caller may change a scratch name there. A save checks for itself.
  Place place_to_change(const Caller& caller, std::string_view name);
  /// Throws EPERM unless `what` can be made there.
  static void require_scratch(const Caller& caller, const Place& place, std::string_view what);
  Entry entry_of_new(const Caller& caller, const Place& place);

  const Volume& volume_;
};

}  // namespace storhfs
