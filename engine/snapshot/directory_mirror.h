#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "engine/format/engine_layout.h"
#include "engine/format/record_id.h"
#include "engine/os/caller.h"
#include "engine/os/directory.h"
#include "engine/util/path.h"
#include "engine/watch/poll_state.h"

namespace storhfs {

/// For each collection whose documents a snapshot has taken over: those that it may have besides, in no
/// order.
using AddedDocuments = std::map<std::string, std::vector<RecordId>>;

/// An old snapshot whose documents a new one takes over, so that only those that have changed need a new
/// link.
class Predecessor : Pinned {
 public:
  explicit Predecessor(const Directory& root) : root_(root) {}

  [[nodiscard]] const Directory& root() const { return root_; }
  /// Moves the directory at `path` to the same path under `to`. False if there is none, or we may not.
  [[nodiscard]] bool hand_over(const std::string& path, const Directory& to) const;
  [[nodiscard]] AddedDocuments& added() { return added_; }

 private:
  const Directory& root_;
  AddedDocuments added_;
};

/// How a snapshot shares files with the store.
enum class Sharing : std::uint8_t {
  /// The fastest, and it keeps inode numbers, by which restic and borg know a file.
  kLinks,
  /// Clones do not follow a write in place. It makes links where the filesystem has no clones.
  kClones,
};

/// A snapshot's copy of one directory of the store.  Not thread-safe.
class DirectoryMirror {
 public:
  /// Where the root is a collection, the application's sweep enters the copies too.
  static constexpr mode_t kModeWhileEmpty = 0755;

  /// Makes the copy, at the same `path` under `to`. `predecessor` may be null.
  DirectoryMirror(const Directory& from, const Directory& to, std::string path, Predecessor* predecessor,
                  Sharing sharing);

  [[nodiscard]] DirectoryMirror below(std::string_view name) const {
    return {*from_, *to_, join_path(path_, name), predecessor_, sharing_};
  }
  [[nodiscard]] const Directory& to() const { return *to_; }
  [[nodiscard]] Predecessor* predecessor() const { return predecessor_; }

  /// Whether its entries may be different from when this was last asked.
  bool changed();
  /// Makes the copy's files the same as those that `wanted` selects. It copies those that it cannot share.
  /// Returns the names that it has added or replaced.
  std::vector<std::string> link_files(FunctionRef<bool(std::string_view)> wanted);
  /// Whether link_files() has met no directory and no symlink.
  [[nodiscard]] bool has_only_files() const { return has_only_files_; }
  /// Of the directory as changed() last saw it. While it stays the same, a copy that link_files() has filled
  /// stays right. Empty if that cannot be relied on.
  [[nodiscard]] std::optional<std::uint64_t> stamp() const;
  /// Whether a copy that was taken over still had the mtime that finish() gave it.
  [[nodiscard]] bool was_untouched() const { return was_untouched_; }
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
  Sharing sharing_;
  std::optional<PollState> state_;
  std::optional<Attributes> attributes_;
  /// The originals of the files that could not be linked.
  std::map<std::string, FileStat, std::less<>> copied_;
  Followed followed_;
  bool has_only_files_ = true;
  bool has_copies_ = false;
  bool was_young_ = true;
  bool was_untouched_ = false;
};

/// Keeps a snapshot's copy of one collection in step, until the moment that the snapshot stands for.
class Freezer : Pinned {
 public:
  Freezer() = default;
  virtual ~Freezer() = default;

  /// Takes time in proportion to what has changed. Exact only under the collection's lock.
  virtual void catch_up(const Caller& caller) = 0;
  /// The paths of directories in which it has seen that nothing is left out.
  [[nodiscard]] virtual std::set<std::string> whole_directories() const { return {}; }
  /// Once the lock is released.
  virtual void finish() = 0;
};

using FreezerMaker = std::function<std::unique_ptr<Freezer>(const Site& site, DirectoryMirror& top)>;

}  // namespace storhfs
