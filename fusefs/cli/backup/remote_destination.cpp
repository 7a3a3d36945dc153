#include <algorithm>

#include "engine/format/description.h"
#include "engine/os/temporary_file.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/backup/destination.h"

namespace storhfs {
namespace {

class RemoteDestination final : public BackupDestination {
 public:
  RemoteDestination(Os& os, const Rsync& rsync, const RsyncOptions& options, std::string place)
      : os_(os), rsync_(rsync), options_(options), place_(with_final_slash(std::move(place))) {}

  std::optional<std::string> read_manifest() override {
    const TemporaryDirectory here(os_);
    // One that cannot be read shows in the listing.
    std::ignore = rsync_.ask({{options_.reaching}, {place_ + std::string(kManifestName), here.path() + '/'}});
    const auto file = here.directory().find_file(std::string(kManifestName));
    return file ? std::optional(file->read_start(file->stat().size)) : std::nullopt;
  }

  void write_manifest(std::string_view text, const Ownership& rights) override {
    const TemporaryDirectory here(os_);
    rsync_.run({{{"-pog", "--ignore-times"}, options_.reaching}, {manifest_in(here, text, rights), place_}});
  }

  /// Without --super, rsync passes over a group that it may not give.
  bool keeps_group(gid_t group, std::string_view manifest) override {
    const TemporaryDirectory here(os_);
    const std::string path = manifest_in(here, manifest, {::geteuid(), group, S_IRUSR | S_IWUSR});
    return rsync_.ask({{{"-pg", "--super", "--ignore-times"}, options_.reaching}, {path, place_}}).status ==
           0;
  }

  void list(Visitor visit) override {
    const std::string lines =
        rsync_.ask({{options_.reaching, {"--recursive", "--list-only", "--no-motd"}}, {place_}}).output;
    for (const std::string_view line : split(lines, '\n')) {
      // The mode, the size, the date, a time such as 03:00:00, and the name.
      const std::size_t name = line.find(' ', line.find(':'));
      if (name != std::string_view::npos && line.substr(name + 1) != ".")
        visit(unescaped_name(line.substr(name + 1)), line.starts_with('d'));
    }
  }

  /// It takes them away. Any way of having rsync delete lists whole directories, or is broken in some
  /// release.
  void remove_files(const Paths& paths) override {
    const TemporaryDirectory here(os_);
    rsync_.run({{options_.reaching, {"--remove-source-files", "--ignore-missing-args"}},
                {place_, here.path()},
                paths});
  }

  /// rsync sets modes only on its way to copying.
  void close(const Paths& paths) override {
    const TemporaryDirectory here(os_);
    const std::string copies = join_path(here.path(), "copies/");
    const Rsync::Words modes = {"--perms",     "--times",           "--size-only",
                                "--chmod=go=", "--no-implied-dirs", "--ignore-missing-args"};
    rsync_.run({{options_.reaching, modes}, {place_, copies}, paths});
    rsync_.run({{options_.reaching, modes}, {copies, place_}, paths});
  }

  void sync() override {}

  void copy_times(const std::string& source, const Paths& directories) override {
    std::ignore = rsync_.ask({{{"--times", "--modify-window=-1"}, options_.reaching, {"--existing"}},
                              {source + '/', place_},
                              without_top(directories)});
  }

  bool has_times_of(const std::string& source, const Paths& directories) override {
    const Rsync::Result items = rsync_.ask(
        {{options_.reaching, {"--times", "--modify-window=-1", "--dry-run", "--no-motd", "--out-format=%i"}},
         {source + '/', place_},
         without_top(directories)});
    return items.status == 0 && items.output.empty();
  }

 private:
  static std::string manifest_in(const TemporaryDirectory& here, std::string_view text,
                                 const Ownership& rights) {
    const File file = here.directory().create_file(std::string(kManifestName));
    file.write_at(0, text);
    unless_it_fails([&] { rights.give_to(file, 0); });
    return join_path(here.path(), kManifestName);
  }

  /// rsync would go over all that is in the top. It comes to the top itself by way of any path below.
  static Paths without_top(Paths directories) {
    std::erase(directories, "");
    if (directories.empty()) directories.emplace_back(kDescriptionName);
    return directories;
  }

  Os& os_;
  const Rsync& rsync_;
  const RsyncOptions& options_;
  std::string place_;
};

}  // namespace

std::string with_final_slash(std::string place) {
  if (place.ends_with(':')) place += '.';
  return place.ends_with('/') ? place : place + '/';
}

std::unique_ptr<BackupDestination> remote_destination(Os& os, const Rsync& rsync, const RsyncOptions& options,
                                                      std::string place) {
  return std::make_unique<RemoteDestination>(os, rsync, options, std::move(place));
}

}  // namespace storhfs
