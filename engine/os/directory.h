#pragma once

#include <fcntl.h>

#include <vector>

#include "engine/os/file.h"
#include "engine/util/error.h"

namespace storhfs {

enum class EntryType : std::uint8_t { kRegular, kDirectory, kSymlink, kOther };

/// An open directory. No path given to it may follow a symlink or climb out of it.
class Directory : public File {
 public:
  explicit Directory(File file) : File(std::move(file)) {}

  /// Opens a path of the user's choosing, symlinks and all. Errors name what is inside relative to it.
  static Directory open_root(Os& os, const std::string& path);

  /// The same directory, with errors that name what is inside relative to it.
  Directory as_root() && {
    forget_path();
    return std::move(*this);
  }

  /// Empty if `path` is missing, or leads through a file or a symlink.
  [[nodiscard]] std::optional<File> find_file(const std::string& path, int flags = O_RDONLY) const;
  [[nodiscard]] std::optional<Directory> find_directory(const std::string& path, int flags = O_PATH) const;
  [[nodiscard]] File open_file(const std::string& path, int flags, mode_t mode = 0) const;
  /// For writing, and for now its owner's alone. Throws EEXIST.
  [[nodiscard]] File create_file(const std::string& path) const {
    return open_file(path, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
  }
  [[nodiscard]] Directory open_directory(const std::string& path, int flags = O_PATH) const;

  /// lstat.
  [[nodiscard]] std::optional<FileStat> stat_of(const std::string& path) const;
  /// False also if that cannot be told.
  [[nodiscard]] bool lacks(const std::string& path) const {
    return unless_it_fails([&] { return !stat_of(path); });
  }
  /// lstat in one call, for a path whose directories are known to be no symlinks.
  [[nodiscard]] std::optional<FileStat> stat_of_checked_path(const std::string& path) const;

  /// Visits the entries of the directory at `path`, in no order. False if there is no such directory.
  bool list(const std::string& path, FunctionRef<void(std::string_view, EntryType)> visit) const;

  bool list_with_inodes(const std::string& path,
                        FunctionRef<void(std::string_view, EntryType, std::uint64_t inode)> visit) const;
  /// Stops at the first entry that `matches`.
  [[nodiscard]] bool has_entry(const std::string& path,
                               FunctionRef<bool(std::string_view, EntryType)> matches) const;
  [[nodiscard]] std::vector<std::string> names(const std::string& path) const;

  // The rest take single names, not paths.

  /// False if the name is taken.
  [[nodiscard]] bool make_directory(const std::string& name, mode_t mode) const;
  /// Of the type that `mode` has.
  void make_file(const std::string& name, mode_t mode) const;
  void make_symlink(const std::string& name, const std::string& target) const;
  [[nodiscard]] std::string read_symlink(const std::string& name) const;
  void link(const std::string& name, const Directory& target, const std::string& new_name) const;
  /// Under the same name. False for another user's file, another filesystem, or one without links.
  [[nodiscard]] bool link_if_possible(const std::string& name, const Directory& target) const;
  void rename(const std::string& name, const Directory& target, const std::string& new_name) const;
  /// Swaps two entries in one step. False, with nothing changed, where the filesystem cannot.
  [[nodiscard]] bool exchange(const std::string& name, const std::string& other) const;
  /// False, with nothing changed, if `new_name` is taken.
  [[nodiscard]] bool rename_if_free(const std::string& name, const Directory& target,
                                    const std::string& new_name) const;

  // A name that is missing is no error.
  void remove_file(const std::string& name) const;
  void remove_directory(const std::string& name) const;
  void remove_tree(const std::string& name) const;
  /// For cleaning up after another failure, which is the one to report.
  void try_remove_tree(const std::string& name) const noexcept;

 private:
  [[nodiscard]] long open_beneath(const std::string& path, int flags, mode_t mode) const;
  /// Visits entries for as long as `goes_on` says so. False if there is no such directory.
  bool list_while(const std::string& path,
                  FunctionRef<bool(std::string_view, EntryType, std::uint64_t inode)> goes_on) const;
  [[nodiscard]] EntryType type_of(const char* name, unsigned char listed_type) const;
};

}  // namespace storhfs
