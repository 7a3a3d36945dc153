#pragma once

#include <map>
#include <memory>

#include "engine/durable/durable_tree.h"
#include "engine/durable/kept_rights.h"
#include "engine/util/mutex.h"
#include "fusefs/drafts/open_drafts.h"
#include "fusefs/vfs/listing.h"

namespace storhfs {

/// Keeps requests out of the scratch directories while one of those moves into the store.
class AdoptionGate : Pinned {
 public:
  /// For a request. It may hold several at once, so a closer that only waits does not keep it out.
  [[nodiscard]] std::shared_ptr<void> pass() {
    Lock lock(mutex_);
    while (is_closed_) lock.wait(changed_);
    ++passing_;
    return {this, [](AdoptionGate* gate) { gate->leave(); }};
  }

  /// The caller holds no pass.
  [[nodiscard]] std::shared_ptr<void> close() {
    Lock lock(mutex_);
    while (is_closed_ || passing_ > 0) lock.wait(changed_);
    is_closed_ = true;
    return {this, [](AdoptionGate* gate) { gate->reopen(); }};
  }

 private:
  void leave() {
    const Lock lock(mutex_);
    if (--passing_ == 0) changed_.notify_all();
  }
  void reopen() {
    const Lock lock(mutex_);
    is_closed_ = false;
    changed_.notify_all();
  }

  Mutex mutex_;
  std::condition_variable changed_;
  std::size_t passing_ GUARDED_BY(mutex_) = 0;
  bool is_closed_ GUARDED_BY(mutex_) = false;
};

/// Where the files that are no records are kept: editors' backups, rsync's temporary files. They are
/// ordinary files in the state directory, which storh never looks at. Paths here are from the store's root.
class ScratchSpace : Pinned {
 public:
  /// A file, directory or symlink that the kernel has seen. It follows renames.
  struct Item {
    std::string path;  ///< Empty once it is removed.
    /// What was set on purpose through this mount.
    AttributeChange chosen;
    /// Whether a program has created it through this mount, so that `chosen` lacks nothing.
    bool is_new = false;
    std::weak_ptr<Node> node;
    /// If it was a record until it was renamed: which, and the drafts that were open on it.
    std::optional<RecordId> record;
    DraftList drafts;
    Authorship authorship;
    /// For whoever has it open once it is removed.
    FileStat last_stat;
  };
  using ItemPtr = std::shared_ptr<Item>;

  /// A path's directory, opened, and its last name.
  struct Spot {
    Directory directory;
    std::string name;
  };

  explicit ScratchSpace(DurableTree& tree) : tree_(tree) {}

  [[nodiscard]] const Directory& root() const { return tree_.root(); }
  [[nodiscard]] AdoptionGate& gate() { return gate_; }

  /// The directory that holds the scratch files of a directory of the store.
  static std::string top_of(std::string_view store_path);

  /// The same, and directory_of() knows it while the result is kept, or an item is in it.
  std::shared_ptr<const std::string> enter(const std::string& store_path);
  /// The store's directory in which the scratch file at `path` shows.
  [[nodiscard]] std::string directory_of(const std::string& path) const;

  [[nodiscard]] std::optional<FileStat> stat(const std::string& path) const;
  [[nodiscard]] std::vector<Listing::Name> list(const std::string& path) const;
  /// Makes the top directory if need be.
  [[nodiscard]] Spot spot(const std::string& path) const;
  /// Gives a new file to the caller, as creating it on any filesystem would.
  static void hand_over(const File& file, const Caller& caller, Node& parent, mode_t mode);

  /// Call hand_over() next. False if the name is taken.
  [[nodiscard]] bool make_directory(const std::string& path) const;
  /// If the root is a collection, opens the directories that are there to its application. See ScratchFile.
  void open_up_directories() const;
  /// The store's directory is about to leave the disk. From now on its scratch files themselves shut out
  /// whomever it or its data/ did.
  void outlast_directory(const std::string& store_path) const;
  /// Durably, and in one step. It gets the times of `like`. `origin` is the file that it is a copy of.
  void write_copy(const std::string& path, std::string_view bytes, const Ownership& owner,
                  const FileStat& like, const KeptRights& origin);
  void rename(const std::string& from, const std::string& to);
  /// Replaces nothing: it adds a `~` to `to` for as long as that is taken. Returns the new path.
  std::string rename_to_free(const std::string& from, std::string to);
  void remove(const std::string& path, bool is_directory);

  [[nodiscard]] ItemPtr item_at(const std::string& path);
  [[nodiscard]] Item snapshot(const Item& item) const;
  void update(Item& item, FunctionRef<void(Item&)> change) const;

 private:
  struct Entered {
    std::string top;
    std::string store_path;
  };

  void forget(const std::string& path) REQUIRES(mutex_);
  void move_items(const std::string& from, const std::string& to) REQUIRES(mutex_);
  /// Empty unless the root is a collection.
  [[nodiscard]] std::optional<Ownership> open_ownership() const;
  [[nodiscard]] Directory make_top(const std::string& top) const;
  void open_up_below(const std::string& path, const Ownership& open) const;

  DurableTree& tree_;
  AdoptionGate gate_;
  mutable Mutex mutex_;
  std::map<std::string, ItemPtr> items_ GUARDED_BY(mutex_);
  std::map<std::string, std::shared_ptr<Entered>> directories_ GUARDED_BY(mutex_);  // By their tops.
  Sweeper sweeper_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
