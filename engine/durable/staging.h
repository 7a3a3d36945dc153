#pragma once

#include <deque>
#include <map>
#include <unordered_map>
#include <vector>

#include "engine/durable/durable_tree.h"
#include "engine/os/file_pin.h"

namespace storhfs {

/// Changes with the file's bytes and attributes. Empty stands for no file.
std::uint64_t fingerprint_of(const std::optional<FileStat>& stat);

/// Files to replace and to remove together. All that needs disk space happens before anything changes.
class Staging : Pinned {
 public:
  enum class Mode : std::uint8_t {
    kLocked,
    /// Without the lock. It makes no directory and installs nothing, and leaves its files to a later Staging.
    kAhead,
  };

  Staging(DurableTree& tree, Ownership collection, std::size_t files, Mode mode = Mode::kLocked);
  ~Staging();

  /// `ahead` has been prepared, and outlives this one.
  void follow(Staging& ahead);
  /// How many threads should call the next four, which are thread-safe.
  [[nodiscard]] std::size_t threads() const {
    return mode_ == Mode::kAhead ? tree_.root().os().threads() : 1;
  }
  /// Takes over the file that was written ahead for `path`, if that has this fingerprint.
  [[nodiscard]] bool reuse(const std::string& path, std::uint64_t fingerprint);
  /// `fill` gives the new file its bytes and attributes. `fingerprint` stands for all that they are made
  /// from.
  void write(const std::string& path, std::uint64_t fingerprint, FunctionRef<void(const File&)> fill);
  void remove(const std::string& path);
  /// For a file that is to be replaced or removed. While it is pinned, no other file gets its inode number,
  /// and its blocks are not freed, which takes long. Only a Staging that is ahead pins it.
  void pin(const File& file);

  /// `dress` sets the new file's attributes; without it the file gets the collection's.
  void write(const std::string& path, std::string_view bytes, FunctionRef<void(const File&)> dress);
  void write(const std::string& path, std::string_view bytes);
  /// With the owner, mode and ACL of `model`.
  void write_like(const std::string& path, std::string_view bytes, const File& model);
  /// At once, unless a snapshot has the file too: then a copy takes its place.
  void change_attributes(const File& file, const AttributeChange& change);
  /// Only makes sure that the entry at `path` is durable.
  void keep(const std::string& path) { directory_of(path); }

  /// For a thread that has nothing left to write: gets the disk going while the others write. Thread-safe.
  void start_syncing() const;
  /// Makes the new files durable under their temporary names.
  void prepare();
  /// Makes the changes, in the order given, and then makes them durable.
  void install();
  /// Both of these.
  void carry_out() {
    prepare();
    install();
  }
  [[nodiscard]] bool changed_anything() const { return installed_ > 0; }

 private:
  struct Replacement {
    const Directory* directory;
    std::string name;
    std::string temporary;  ///< Empty for a removal.
    std::uint64_t fingerprint = 0;
  };

  const Directory& directory_of(const std::string& path);
  /// For the directory of `path`.
  bool open_if_there(const std::string& path);
  void sync_filesystems();

  DurableTree& tree_;
  Ownership collection_;
  bool bulk_;
  Mode mode_;
  Mutex mutex_;                                          // For the calls that are thread-safe.
  std::unordered_map<std::string, Replacement*> ahead_;  // By path.
  std::vector<std::optional<FilePin>> pins_;
  bool has_written_ = false;
  std::map<std::string, Directory, std::less<>> directories_;
  std::vector<Replacement> replacements_;
  std::deque<File> unsynced_;
  Syncer::Batch syncs_{tree_.syncer()};  // After the files and directories, which it must not outlive.
  std::size_t installed_ = 0;
};

}  // namespace storhfs
