#include "fusefs/cli/backup/backup_source.h"

#include "engine/util/path.h"
#include "fusefs/cli/backup/destination.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/control/snapshots_directory.h"

namespace storhfs {
namespace {

bool may_take_snapshot(const std::string& mount_point) {
  return ::faccessat(AT_FDCWD, join_path(mount_point, ".snapshots").c_str(), W_OK, AT_EACCESS) == 0;
}

}  // namespace

ReachedBackup::ReachedBackup(const Caller& user, const Arguments& arguments, const std::string& given)
    : path_(given) {
  if (!is_remote(given) || std::filesystem::exists(given)) return;
  RsyncOptions options;
  if (const auto shell = arguments.last("rsh")) options.reaching = {"--rsh=" + *shell};
  const Rsync rsync(user, os_);
  std::string top = given;
  while (top.ends_with('/')) top.pop_back();
  const std::string whole = top;
  const bool is_record = RecordId::from_file_name(base_name(whole)).has_value();

  // The manifest may be further up.
  const std::size_t start =
      given.starts_with("rsync://") ? given.find('/', given.find("//") + 2) : given.find(':');
  std::optional<std::string> manifest;
  while (!(manifest = remote_destination(os_, rsync, options, top)->read_manifest()) &&
         top.find('/', start + 2) != std::string::npos)
    top = parent_path(top);
  if (!manifest) top = is_record ? parent_path(whole) : whole;

  // With its own name, by which a restore tells a part of a store from a whole one.
  const std::string_view name = base_name(std::string_view(top).substr(top.rfind(':') + 1));
  const std::string here =
      join_path(copy_.emplace(os_).path(), name.empty() || name.starts_with('.') ? "backup" : name);
  path_ = here + whole.substr(top.size());
  std::filesystem::create_directories(is_record ? parent_path(path_) : path_);
  if (manifest)
    Directory::open_root(os_, here).create_file(std::string(kManifestName)).write_at(0, *manifest);
  const bool has_acls = !manifest || Manifest::parse(*manifest, join_path(top, kManifestName)).has_acls;
  rsync.run(
      {{{has_acls ? "-aA" : "-a"}, options.reaching}, {is_record ? whole : with_final_slash(whole), path_}});
  // A backup that began meanwhile has marked it.
  if (remote_destination(os_, rsync, options, top)->read_manifest() != manifest)
    throw Error(EBUSY,
                given + " has changed while it was being read; run this again once its backup has ended");
}

SourceInMount::SourceInMount(const Caller& user, const TreeOperand& source, const std::string& path,
                             std::string_view purpose)
    : path_(path) {
  std::string inside = require_path_in_mount(path).inside;
  std::string name;
  if (source.is_in_snapshot) {
    inside.erase(0, inside.find('/') + 1);
    name = inside.substr(0, inside.find('/'));
    inside.erase(0, name.size() + 1);
    if (name.starts_with('.')) name.erase(0, 1);
  } else if (!source.ids && may_take_snapshot(source.mount_point)) {
    name = TemporarySnapshot::name_for(purpose);
    lock_ = BackupLock::take(user, source.mount_point, name, "restore");
    snapshot_.emplace(source.mount_point, name).take();
  } else {
    return;
  }
  is_in_snapshot_ = true;
  path_ = join_path(join_path(source.mount_point, path_for_copying(name)), inside);
  if (source.ids) return;
  manifest_ = Manifest::parse(ask_daemon(source.mount_point, ManifestRequest{{}, name, inside}),
                              "the daemon's answer")
                  .part(inside);
}

}  // namespace storhfs
