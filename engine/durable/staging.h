#pragma once

#include <deque>
#include <map>
#include <vector>

#include "engine/durable/durable_tree.h"

namespace storhfs {

/// Files to replace and to remove together. All that needs disk space happens before anything changes.
class Staging : Pinned {
 public:
  /// From this many `files` on, two syncs of the filesystem take the place of one for each.
  static constexpr std::size_t kBulkFiles = 16;

  Staging(DurableTree& tree, Ownership collection, std::size_t files);
  ~Staging();

  /// `dress` sets the new file's attributes; without it the file gets the collection's.
  void write(const std::string& path, std::string_view bytes, FunctionRef<void(const File&)> dress);
  void write(const std::string& path, std::string_view bytes);
  /// With the owner, mode and ACL of `model`.
  void write_like(const std::string& path, std::string_view bytes, const File& model);
  void remove(const std::string& path);
  /// At once, unless a snapshot has the file too: then a copy takes its place.
  void change_attributes(const File& file, const AttributeChange& change);
  /// Only makes sure that the entry at `path` is durable.
  void keep(const std::string& path) { directory_of(path); }

  /// Makes the new files durable under their temporary names.
  void prepare();
  /// Makes the changes, in the order given, and then makes them durable.
  void install();
  [[nodiscard]] bool changed_anything() const { return installed_ > 0; }

 private:
  struct Replacement {
    const Directory* directory;
    std::string name;
    std::string temporary;  ///< Empty for a removal.
  };

  const Directory& directory_of(const std::string& path);
  void sync_filesystems();

  DurableTree& tree_;
  Ownership collection_;
  bool bulk_;
  std::map<std::string, Directory, std::less<>> directories_;
  std::vector<Replacement> replacements_;
  std::deque<File> unsynced_;
  Syncer::Batch syncs_{tree_.syncer()};  // After the files and directories, which it must not outlive.
  std::size_t installed_ = 0;
};

}  // namespace storhfs
