#pragma once

#include <map>
#include "engine/os/directory.h"
#include "engine/snapshot/predecessor.h"
#include "engine/util/path.h"
#include "engine/watch/poll_state.h"

namespace storhfs {

/// A snapshot's copy of one directory of the store.  Not thread-safe.
class DirectoryMirror {
 public:
  /// Where the root is a collection, the application's sweep enters the copies too.
  static constexpr mode_t kModeWhileEmpty = 0755;

  /// Makes the copy, at the same `path` under `to`. `predecessor` may be null.
  DirectoryMirror(const Directory& from, const Directory& to, std::string path, Predecessor* predecessor);

  [[nodiscard]] DirectoryMirror below(std::string_view name) const {
    return {*from_, *to_, join_path(path_, name), predecessor_};
  }
  [[nodiscard]] const Directory& to() const { return *to_; }
  [[nodiscard]] Predecessor* predecessor() const { return predecessor_; }

  /// Whether its entries may be different from when this was last asked.
  bool changed();
  /// Makes the copy's files the same as those that `wanted` selects: hard links where they can be.
  /// Returns the names that it has linked or unlinked.
  std::vector<std::string> link_files(FunctionRef<bool(std::string_view)> wanted);
  /// Whether link_files() has met no directory and no symlink.
  [[nodiscard]] bool has_only_files() const { return has_only_files_; }
  /// For the one file of lines that grows in place, which a link would go on following.
  void follow(const std::string& name);
  void remove(const std::string& name) const { to_->open_directory(path_).remove_tree(name); }
  /// Gives the copy the owner, mode and times that were last seen.
  void finish() const;

 private:
  struct Attributes {
    FileStat stat;
    Acl acl;
    Acl default_acl;

    static Attributes of(const File& file);
    void give_to(const File& file) const;
  };

  struct Followed {
    std::string name;
    Attributes attributes;
    std::uint64_t whole_lines = 0;  ///< Where they end.
    std::string last_line;
  };

  void link_or_copy(const Directory& source, const Directory& target, const std::string& name);

  const Directory* from_;
  const Directory* to_;
  std::string path_;
  Predecessor* predecessor_;
  std::optional<PollState> state_;
  std::optional<Attributes> attributes_;
  /// The originals of the files that could not be linked.
  std::map<std::string, FileStat, std::less<>> copied_;
  Followed followed_;
  bool has_only_files_ = true;
};

}  // namespace storhfs
