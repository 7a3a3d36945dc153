#include "fusefs/cli/backup/rsync_backup.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/durable/kept_rights.h"
#include "engine/os/accounts.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/report.h"

namespace storhfs {
namespace {

/// Each is two words of rsync's command line, and a rule that it tries on every file.
constexpr std::size_t kMostCorruptRecords = 2000;

bool is_record_file(std::string_view path) { return RecordId::from_file_name(base_name(path)).has_value(); }

/// What an rsync that was killed leaves of a file: a dot, the name, a dot and six letters.
bool is_half_copied(std::string_view path) {
  constexpr std::size_t kEnding = 7;
  const std::string_view name = base_name(path);
  if (name.size() <= kEnding + 1 || !name.starts_with('.') || name[name.size() - kEnding] != '.')
    return false;
  const std::string_view dotted = name.substr(0, name.size() - kEnding);
  return is_record_file(dotted.substr(1)) || dotted == kDescriptionName || dotted == kManifestName;
}

/// rsync neither replaces nor deletes these.
Rsync::Words rules_to_keep(const std::vector<std::string>& paths) {
  Rsync::Words rules;
  const auto keep = [&](std::string_view path) {
    rules.push_back("--filter=H " + anchored_pattern(path));
    rules.push_back("--filter=P " + anchored_pattern(path));
  };
  keep(kManifestName);
  std::ranges::for_each(paths, keep);
  return rules;
}

}  // namespace

RsyncBackup::RsyncBackup(const Rsync& rsync, const RsyncOptions& options, BackupDestination& destination,
                         std::string place, const std::string& store_id, Stranger stranger)
    : rsync_(rsync),
      options_(options),
      destination_(destination),
      place_(std::move(place)),
      stranger_(stranger) {
  if (stranger == Stranger::kReplace) return;
  try {
    if (const auto text = destination.read_manifest())
      last_ = Manifest::parse(*text, std::string(kManifestName));
  } catch (const Error& error) {
    if (error.code() != EBADMSG) throw;
    refuse(error.what());
  }
  if (last_ && last_->store != store_id) refuse("it is a backup of another store");
}

void RsyncBackup::refuse(const std::string& reason) const {
  throw Error(EPERM,
              fmt::format("{} is left as it is: {}. If the right store is mounted, --replace goes ahead",
                          place_, reason));
}

bool RsyncBackup::is_as_left(const std::string& path) const {
  if (!last_ || !last_->is_finished || options_.selects || options_.keeps_copies_in(place_)) return false;
  BackupDestination::Paths directories;
  for (const auto& [directory, listed] : last_->directories) directories.push_back(directory);
  return destination_.has_times_of(path, directories);
}

bool RsyncBackup::can_follow(const SnapshotContents& snapshot) const {
  if (!last_ || !snapshot.changes || snapshot.changes->since != last_->run) return false;
  // Only a listing tells what is in a leftover directory, and whether a corrupt record has a copy.
  const auto is_back = [&](const std::string& path) { return snapshot.directories.contains(path); };
  return snapshot.has_records() && snapshot.manifest.corrupt.empty() && last_->corrupt.empty() &&
         std::ranges::none_of(last_->leftovers, is_back);
}

void RsyncBackup::require_same_records(const SnapshotContents& snapshot,
                                       const DestinationContents& found) const {
  if (stranger_ == Stranger::kReplace) return;
  // A store that cannot be read is not empty, and its backup deletes nothing.
  if (found.has_records && !snapshot.has_records() && snapshot.manifest.is_finished)
    refuse("it has records, and the store has none");
  for (const std::string& path : found.manifests) {
    if (path == kManifestName && !last_) refuse(path + " cannot be read");
    if (path == kManifestName) continue;
    if (snapshot.directories.contains(parent_path(path)))
      refuse(fmt::format("the store's {0} would overwrite the other backup in {0}", parent_path(path)));
    // A filter may be there to spare it, and we spare it too.
    if (!options_.deleting.empty() && !options_.selects)
      refuse(fmt::format("--delete would remove the other backup in {}", parent_path(path)));
  }
  const auto has_some = [](const auto& directory) { return directory.second > 0; };
  if (!last_ && found.has_lasting_records && std::ranges::none_of(found.shared, has_some))
    refuse("it has none of the store's records, so it seems to be a backup of another store");
}

void RsyncBackup::copy(const SnapshotContents& snapshot, Pass pass, bool with_acls) const {
  // Times count to the nanosecond, or a rewrite of equal size within one second would never be copied.
  Rsync::Words own = {"-a", "--modify-window=-1"};
  // Without its ACL, a file's mode would give the group the rights of the mask.
  if (with_acls) own.emplace_back("--acls");
  // The copies get another group, whose members the store may deny.
  if (!keeps_groups_) own.emplace_back("--chmod=go=");
  if (::isatty(STDOUT_FILENO) != 0) own.emplace_back("--info=progress2");
  if (pass != Pass::kByTimes) own.emplace_back(pass == Pass::kChanges ? "--ignore-times" : "--checksum");
  Rsync::Call call{{own, rules_to_keep(spared_), options_.copying}, {snapshot.path + '/', place_}};
  if (options_.is_dry_run) call.options.push_back(options_.deleting);
  if (pass == Pass::kChanges && snapshot.changes) {
    Rsync::Words& paths = call.only.emplace(snapshot.changes->written);
    for (const auto& [path, listed] : snapshot.directories) {
      if (!path.empty()) paths.push_back(path);
    }
  }
  rsync_.run(call);
}

BackupDestination::Paths RsyncBackup::remove(const SnapshotContents& snapshot,
                                             BackupDestination::Paths extras) const {
  const bool deletes = !options_.deleting.empty();
  if (deletes && (options_.selects || (!extras.empty() && (options_.guards_removals ||
                                                           !std::ranges::all_of(extras, is_record_file))))) {
    rsync_.run({{{"--recursive"},
                 rules_to_keep(spared_),
                 options_.copying,
                 options_.deleting,
                 {"--existing", "--ignore-existing"}},
                {snapshot.path + '/', place_}});
    return {};
  }
  // A job's directory is its state, so an old copy of a job would be wrong, and run again.
  const auto staying = std::ranges::partition(extras, [&](const std::string& path) {
    return is_half_copied(path) ||
           (is_record_file(path) && (deletes || snapshot.is_state(parent_path(path))));
  });
  if (staying.begin() != extras.begin()) destination_.remove_files({extras.begin(), staying.begin()});
  return {staying.begin(), staying.end()};
}

/// The files of which the destination has another version, since a filter has passed over them. Sorted.
Rsync::Words RsyncBackup::passed_over(const SnapshotContents& snapshot) const {
  Rsync::Call call{.paths = {snapshot.path + '/', place_}};
  Rsync::Words paths;
  // The first is quick, but the destination may not keep times.
  for (const Rsync::Words& how : {Rsync::Words{"--recursive", "--modify-window=-1"}, {"--checksum"}}) {
    call.options = {how, options_.reaching, {"--dry-run", "--existing", "--no-motd", "--out-format=%n"}};
    const Rsync::Result result = rsync_.ask(call);
    if (result.status != 0) throw ProgramFailed(result.status, "rsync cannot compare all files");
    paths.clear();
    for (const std::string_view line : split(result.output, '\n')) {
      if (is_record_file(line) || base_name(line) == kDescriptionName) paths.push_back(unescaped_name(line));
    }
    if (paths.empty()) break;
    call.only = paths;
  }
  std::ranges::sort(paths);
  return paths;
}

/// The manifest is to tell what the destination has, whatever rsync's options have made of the snapshot.
void RsyncBackup::take_stock(const SnapshotContents& snapshot, Manifest& manifest) const {
  DestinationContents found = DestinationContents::of(destination_, snapshot);
  manifest.leftovers = std::move(found.extras);
  manifest.outdated = std::move(found.outdated);
  std::erase_if(manifest.corrupt,
                [&](const std::string& path) { return std::ranges::binary_search(manifest.outdated, path); });
  for (const std::string& path : manifest.corrupt)
    --manifest.directories[std::string(parent_path(path))].records;
  for (auto& [path, listed] : manifest.directories) {
    const auto copied = found.shared.find(path);
    const std::uint64_t records = copied != found.shared.end() ? copied->second : 0;
    listed.is_partial = records < listed.records || (copied == found.shared.end() && !path.empty());
    if (listed.is_partial && !options_.selects)
      throw ProgramFailed(kExitPartial, fmt::format("rsync has not copied all of {}", shown_path(path)));
    listed.records = records;
  }
  Rsync::Words stale;
  if (options_.selects)
    std::ranges::set_difference(passed_over(snapshot), manifest.outdated, std::back_inserter(stale));
  if (stale.empty()) return;
  complain(fmt::format("warning: rsync's options have kept the old copies of {}, such as {}",
                       counted(stale.size(), "changed file"), stale.front()));
  for (const std::string& path : stale)
    manifest.directories[std::string(parent_path(path))].is_partial = true;
  manifest.outdated.insert(manifest.outdated.end(), stale.begin(), stale.end());
  std::ranges::sort(manifest.outdated);
}

/// A directory that the store has opened still has what the store deleted while it was closed.
void RsyncBackup::close_what_would_show(const SnapshotContents& snapshot,
                                        const BackupDestination::Paths& extras) const {
  if (!last_) return;
  const std::vector<std::string> opened = snapshot.manifest.opened_since(*last_);
  BackupDestination::Paths paths;
  std::ranges::copy_if(extras, std::back_inserter(paths), [&](const std::string& path) {
    return std::ranges::any_of(opened,
                               [&](const std::string& directory) { return is_at_or_below(path, directory); });
  });
  if (!paths.empty()) destination_.close(paths);
}

void RsyncBackup::write_manifest(const Manifest& manifest, Ownership rights) const {
  // The snapshot's rights say nothing of the directories that it lacks.
  const auto is_closed = [](const auto& directory) {
    const Ownership everyones{.mode = ACCESSPERMS};
    return narrowed(everyones, directory.second.access.value_or(everyones)) != everyones;
  };
  if (!keeps_groups_ || std::ranges::any_of(manifest.former, is_closed)) rights.mode &= S_IRWXU;
  destination_.write_manifest(manifest.text(), rights);
}

void RsyncBackup::run(const SnapshotContents& snapshot, Pass pass) {
  if (snapshot.manifest.corrupt.size() > kMostCorruptRecords)
    throw ProgramFailed(kExitPartial, "so many records are corrupt that nothing was copied");
  BackupDestination::Paths leftovers = last_ ? last_->leftovers : BackupDestination::Paths();
  std::erase_if(leftovers, [&](const std::string& path) { return snapshot.has(path); });
  BackupDestination::Paths extras = leftovers;
  spared_ = snapshot.manifest.corrupt;
  // An ACL that the store no longer has must go from the backup too.
  bool with_acls = snapshot.manifest.has_acls || (last_ && last_->has_acls);
  if (pass == Pass::kChanges && snapshot.changes) {
    extras.insert(extras.end(), snapshot.changes->removed.begin(), snapshot.changes->removed.end());
  } else {
    DestinationContents found = DestinationContents::of(destination_, snapshot);
    require_same_records(snapshot, found);
    // Size and mtime may be the same for other bytes.
    if (found.has_records && (copied_at().empty() || snapshot.has_backdated)) pass = Pass::kByChecksum;
    with_acls = with_acls || (!last_ && found.has_records);
    extras = std::move(found.extras);
    for (const std::string& path : found.manifests) {
      if (path != kManifestName && stranger_ == Stranger::kRefuse) spared_.emplace_back(parent_path(path));
    }
  }
  if (options_.is_dry_run) {
    copy(snapshot, pass, with_acls);
    return;
  }

  close_what_would_show(snapshot, extras);
  Manifest manifest = snapshot.manifest;
  manifest.is_finished = false;
  manifest.has_acls = with_acls;
  manifest.leftovers = std::move(leftovers);
  if (last_) manifest.remember(*last_);
  keeps_groups_ = std::ranges::all_of(snapshot.groups, [&](gid_t group) {
    return may_give_group(group) && destination_.keeps_group(group, manifest.text());
  });
  write_manifest(manifest, snapshot.manifest_rights);
  try {
    copy(snapshot, pass, with_acls);
    if (!snapshot.manifest.is_finished) snapshot.require_whole();
    // A power cut must not keep a job's removal from one state, and lose its copy in the next.
    if (!extras.empty()) destination_.sync();
    manifest.leftovers = remove(snapshot, std::move(extras));
    if (pass != Pass::kChanges) take_stock(snapshot, manifest);
    destination_.sync();
  } catch (const ProgramFailed& failure) {
    throw ProgramFailed(failure.status(),
                        fmt::format("{}; {} is marked as unfinished", failure.what(), place_));
  }
  // Those that stay may have one still.
  manifest.has_acls =
      snapshot.manifest.has_acls || (with_acls && last_ && last_->has_acls && !manifest.leftovers.empty());
  manifest.is_finished = true;
  std::ranges::sort(manifest.leftovers);
  if (last_) manifest.remember(*last_);
  write_manifest(manifest, snapshot.manifest_rights);
  destination_.copy_times(snapshot.path, snapshot.directory_paths());
}

}  // namespace storhfs
