#include "fusefs/cli/backup/verify_backup.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "engine/durable/state_directory.h"
#include "engine/format/catalog.h"
#include "engine/util/path.h"
#include "fusefs/cli/backup/backup_source.h"
#include "fusefs/cli/backup/rsync_options.h"
#include "fusefs/cli/check_report.h"
#include "fusefs/cli/signalled_user.h"
#include "fusefs/cli/store_operands.h"
#include "fusefs/cli/terminal_user.h"

namespace storhfs {

bool is_backup(const std::string& path) {
  if (is_remote(path) && !std::filesystem::exists(path)) return true;
  if (is_path_in_mount(path) || !std::filesystem::exists(path)) return false;
  if (!std::filesystem::is_directory(path)) return RecordId::from_file_name(base_name(path)).has_value();
  Os os;
  const Directory top = Directory::open_root(os, path);
  if (top.stat_of(std::string(kManifestName)) && !top.stat_of(std::string(StateDirectory::kName)))
    return true;
  // Unlike a catalog, that lists no bucket.
  const auto is_collection = [](const auto& directory) { return directory.second.has_value(); };
  if (unless_it_fails([&] { return std::ranges::any_of(outline_of(top), is_collection); })) return false;
  const Catalog catalog = Catalog::of(Caller(), top);
  return catalog.collections.empty() && catalog.omissions.empty();
}

int verify_backup(const Arguments& arguments) {
  const TerminalUser terminal(TerminalUser::Signals::kEndAtOnce);
  const SignalledUser user(terminal, true);
  const ReachedBackup backup(user, arguments, arguments.operands()[0]);
  const std::string path =
      join_path(backup.path(), arguments.operands().size() > 1 ? arguments.operands()[1] : "");
  Os os;
  BackupTree tree(user, os, path);
  std::vector<std::string> problems;
  const auto manifest = tree.is_one_record() ? std::nullopt : find_manifest(os, path);
  const Reporter reporter(arguments);
  if (manifest) {
    tree.leave_out(manifest->leftovers);
    problems = manifest->is_finished ? shortfalls(*manifest, tree)
                                     : std::vector<std::string>{"the backup is unfinished; run it again"};
    for (const std::string& record : manifest->outdated)
      reporter.line(record + " is from an earlier backup, since it was corrupt or filtered out");
  }
  for (const auto& [inner, reason] : tree.problems())
    problems.push_back(fmt::format("{}: {}", shown_path(inner), reason));
  for (const std::string& stray : tree.strays()) reporter.line(stray + " is no record");
  const std::vector<CheckedCollection> checked = check_backup(user, tree, manifest ? &*manifest : nullptr);
  terminal.clear_progress();
  Report all = Report::array();
  for (const CheckedCollection& each : checked)
    all.push_back(report_of(reporter, each.path, each.engine, each.report));
  if (all.empty() && problems.empty()) problems.push_back(nothing_to_check(arguments));
  if (manifest && manifest->is_finished) reporter.line("the backup is of " + manifest->taken);
  return conclude(reporter, all, Report::array(), problems);
}

}  // namespace storhfs
