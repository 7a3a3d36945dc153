#include <sys/file.h>

#include <algorithm>
#include <filesystem>

#include "engine/format/description.h"
#include "engine/os/directory.h"
#include "engine/util/path.h"
#include "fusefs/cli/backup/destination.h"

namespace storhfs {
namespace {

class LocalDestination final : public BackupDestination {
 public:
  LocalDestination(Os& os, Rsync& rsync, std::string path, bool makes_parents)
      : os_(os), rsync_(rsync), path_(std::move(path)), makes_parents_(makes_parents) {
    if (std::filesystem::exists(path_)) open();
  }

  std::optional<std::string> read_manifest() override {
    const auto file = top_ ? top_->find_file(std::string(kManifestName)) : std::nullopt;
    return file ? std::optional(file->read_start(file->stat().size)) : std::nullopt;
  }

  void write_manifest(std::string_view text, const Ownership& rights) override {
    writing([&](const Directory& top) {
      const std::string unfinished = std::string(kManifestName) + ".new";
      top.remove_file(unfinished);
      const File file = top.create_file(unfinished);
      file.write_at(0, text);
      // Failing that, it stays ours alone.
      unless_it_fails([&] { rights.give_to(file, 0); });
      file.sync();
      top.rename(unfinished, top, std::string(kManifestName));
      top.sync();
    });
  }

  bool keeps_group(gid_t group, std::string_view manifest) override {
    write_manifest(manifest, {::geteuid(), group, S_IRUSR | S_IWUSR});
    return top_ && top_->stat_of(std::string(kManifestName)).value_or(FileStat()).gid == group;
  }

  void list(Visitor visit) override {
    if (top_) list_below(*top_, "", visit);
  }

  void remove_files(const Paths& paths) override {
    writing([&](const Directory& top) {
      for (const std::string& path : paths) {
        if (const auto directory = top.find_directory(std::string(parent_path(path))))
          directory->remove_file(std::string(base_name(path)));
      }
    });
  }

  void close(const Paths& paths) override {
    writing([&](const Directory& top) {
      for (const std::string& path : paths) {
        const auto stat = top.stat_of(path);
        if (stat && (stat->is_regular() || stat->is_directory()))
          top.open_file(path, O_PATH).apply({.mode = stat->mode & S_IRWXU});
      }
    });
  }

  void sync() override {
    writing([](const Directory& top) { top.sync_filesystem(); });
  }

  void copy_times(const std::string& source, const Paths& directories) override {
    const Directory original = Directory::open_root(os_, source);
    for (const std::string& path : directories) {
      // A failure only makes the next backup compare everything.
      unless_it_fails([&] {
        if (top_) top_->open_directory(path).apply({.mtime = original.open_directory(path).stat().mtime});
      });
    }
  }

  bool has_times_of(const std::string& source, const Paths& directories) override {
    return unless_it_fails([&] {
      const Directory original = Directory::open_root(os_, source);
      return top_ && std::ranges::all_of(directories, [&](const std::string& path) {
               return top_->open_directory(path).stat().mtime == original.open_directory(path).stat().mtime;
             });
    });
  }

 private:
  static void list_below(const Directory& top, const std::string& path, Visitor visit) {
    Paths inner;
    unless_it_fails_with({EACCES}, [&] {
      top.list(path, [&](std::string_view name, EntryType type) {
        std::string entry = join_path(path, name);
        visit(entry, type == EntryType::kDirectory);
        if (type == EntryType::kDirectory) inner.push_back(std::move(entry));
      });
    });
    for (const std::string& directory : inner) list_below(top, directory, visit);
  }

  /// Backups of one store wait for each other. This lock keeps out one of another store.
  const Directory& open() {
    const Directory& top = top_.emplace(Directory::open_root(os_, path_).open_directory("", O_RDONLY));
    if (::flock(top.fd(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      throw Error(EBUSY, "another backup is being written to " + path_);
    rsync_.share_lock(top.fd());
    return top;
  }

  const Directory& make() {
    std::error_code failure;
    if (makes_parents_) std::filesystem::create_directories(parent_path(path_), failure);
    // rsync gives it its mode.
    if (::mkdir(path_.c_str(), S_IRWXU) != 0) throw Error::from_os(errno, "create", "it");
    return open();
  }

  void writing(FunctionRef<void(const Directory& top)> work) {
    try {
      work(top_ ? *top_ : make());
    } catch (const Error& error) {
      throw ProgramFailed(kExitCannotWrite, path_ + ": " + error.what());
    }
  }

  Os& os_;
  Rsync& rsync_;
  std::string path_;
  bool makes_parents_;
  std::optional<Directory> top_;
};

}  // namespace

std::unique_ptr<BackupDestination> local_destination(Os& os, Rsync& rsync, std::string path,
                                                     bool makes_parents) {
  return std::make_unique<LocalDestination>(os, rsync, std::move(path), makes_parents);
}

}  // namespace storhfs
