#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "engine/durable/kept_rights.h"
#include "engine/durable/state_directory.h"
#include "engine/format/record_fields.h"
#include "engine/util/path.h"
#include "engine/util/scope_exit.h"
#include "engine/util/text.h"
#include "fusefs/cli/backup/backup_source.h"
#include "fusefs/cli/backup/source_checks.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/preflight.h"
#include "fusefs/cli/process_setup.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/signalled_user.h"
#include "fusefs/cli/task_relay.h"
#include "fusefs/cli/tree_operand.h"
#include "fusefs/commands/services.h"

namespace storhfs {
namespace {

namespace fs = std::filesystem;

/// A ROOT that has our state may be from a restore that was cut short, and its application may be running.
RestoreWriter::Setting setting_of_root(const fs::path& root, const fs::path& source) {
  if (is_at_or_below(fs::weakly_canonical(root).string(), fs::canonical(source).string()))
    throw UsageError("PATH must be outside SOURCE");
  if (fs::exists(root / StateDirectory::kName)) return RestoreWriter::Setting::kLive;
  const auto is_foreign = [](const fs::directory_entry& entry) {
    return entry.path().filename() != "lost+found";
  };
  if (fs::exists(root) &&
      (!fs::is_directory(root) || std::any_of(fs::directory_iterator(root), {}, is_foreign)))
    throw Error(
        ENOTEMPTY,
        fmt::format("{} is in no storhfs mount, and is not empty; give a new directory, or mount the store",
                    root.string()));
  return RestoreWriter::Setting::kNewRoot;
}

void print_restore(const Arguments& arguments, const RestoreFromRequest::Answer& answer, Printer& output) {
  const bool is_dry_run = arguments.has("dry-run");
  if (const auto* change = std::get_if<Foretold>(&answer)) {
    if (!arguments.has("json")) output.line(fmt::format("would {} {}", change->verb, change->path));
    return;
  }
  const auto& done = std::get<RestoreFromRequest::Summary>(answer);
  if (arguments.has("json")) {
    const auto listed = [](const std::vector<RestoreFromRequest::Problem>& problems) {
      Report list = Report::array();
      for (const auto& [path, reason] : problems)
        list.push_back({{"path", shown_path(path)}, {"reason", reason}});
      return list;
    };
    output.write(json_text({{"dry_run", is_dry_run},
                            {"added", done.added},
                            {"changed", done.changed},
                            {"removed", done.removed},
                            {"unchanged", done.unchanged},
                            {"descriptions", done.descriptions},
                            {"queues_left_alone", done.queues_left_alone},
                            {"problems", listed(done.problems)},
                            {"left_out", listed(done.left_out)},
                            {"op", done.operation ? Report(text_of(*done.operation)) : Report()}}) +
                 '\n');
  } else if (done.has_passed) {
    output.line(
        fmt::format("{}{} added, {} changed, {} removed, {} unchanged{}{}", is_dry_run ? "dry run: " : "",
                    counted(done.added, "record"), done.changed, done.removed, done.unchanged,
                    done.descriptions > 0 ? ", " + counted(done.descriptions, "description") + " saved" : "",
                    done.operation ? ", as operation " + text_of(*done.operation) : ""));
  }
}

int restore_root(const std::string& path, RestoreWriter::Setting setting, const RestoreFromRequest& request,
                 FunctionRef<void(const RestoreFromRequest::Answer&, Printer&)> print,
                 const InputSource& source) {
  Os os;
  const bool is_made = fs::create_directory(path);
  // It is still empty after a refusal or a dry run.
  const ScopeExit take_back([&] {
    if (is_made) ::rmdir(path.c_str());
  });
  prepare_for_store_work();
  Log log(make_logger(LogLevel::kOff, "", true));
  Store store(os, log, checked_root(path), {WatchMode::kNone});
  if (is_made) Directory::open_root(os, store.path() + "/..").open_directory("", O_RDONLY).sync();
  return run_task_here(
      RestoreFromRequest::kName,
      [&](const Caller&, TaskOutput& output) { return start_task(store, setting, output, request); },
      unpacking<RestoreFromRequest>(print), source);
}

RestoreChoices choices_of(const Arguments& arguments, const TreeOperand& source, const TreeOperand& target) {
  RestoreChoices choices{target.ids,
                         arguments.values("field"),
                         arguments.has("delete"),
                         arguments.has("queues"),
                         arguments.has("skip-corrupt"),
                         arguments.has("force")};
  if (source.field && target.field && source.field != target.field)
    throw UsageError("SOURCE and PATH are of different fields");
  if (const auto& field = target.field ? target.field : source.field) choices.field_names.push_back(*field);
  if (choices.field_names.empty()) return choices;
  if (choices.deletes) throw UsageError("--delete is for whole records, and cannot go with a field");
  if (std::ranges::count(choices.field_names, "") + std::ranges::count(choices.field_names, kIdField) > 0)
    throw UsageError("give the name of a field, other than id");
  return choices;
}

}  // namespace

int run_restore(const Arguments& arguments) {
  const TreeOperand target = TreeOperand::of(arguments.operands()[1]);
  if (target.is_in_snapshot) throw Error(EROFS, target.given + " is in a snapshot, which can only be read");
  if (target.mount_point.empty() && find_path_in_mount(target.given))
    throw Error(EROFS, target.given + " can only be read");
  const Caller self;
  // So that a signal leaves no snapshot and no copy behind.
  const SignalledUser user(self, true);
  const ReachedBackup reached(user, arguments, arguments.operands()[0]);
  const TreeOperand whole = TreeOperand::of(reached.path());
  const std::string source = whole.part_for(target);
  if (source != whole.given && !fs::exists(source))
    throw Error(ENOENT, fmt::format("{} has no {}, so nothing was changed", arguments.operands()[0],
                                    target.directory));
  RestoreChoices choices = choices_of(arguments, whole, target);
  const auto setting =
      target.mount_point.empty() ? setting_of_root(target.given, source) : RestoreWriter::Setting::kLive;

  std::optional<SourceInMount> in_mount;
  if (!whole.mount_point.empty()) in_mount.emplace(user, whole, source, fs::absolute(target.given).string());
  Os os;
  const std::string& path = in_mount ? in_mount->path() : source;
  BackupTree tree(user, os, path);
  const std::optional<Manifest> manifest =
      in_mount ? in_mount->manifest() : manifest_of_backup(os, path, arguments.has("force"));
  choices.is_as_stored = in_mount && in_mount->is_in_snapshot();
  if (manifest && !in_mount) heed_manifest(*manifest, tree, arguments, choices);
  if (manifest) std::ranges::transform(manifest->above, std::back_inserter(choices.rights_above), numbers_of);
  if (arguments.has("force") && tree.leave_out(later_states_of_jobs(tree)) > 0)
    complain("warning: some jobs are in two states; each is restored in the earlier one, and may run again");
  const bool may_change = in_mount && !in_mount->is_in_snapshot() && !whole.ids && !target.ids;
  match_up(tree, target, source, choices.deletes);
  warn_of_strays(tree);

  const RestoreFromRequest request{{{{target.given, target.directory}}, writes_unless_dry_run(arguments)},
                                   choices};
  const auto print = [&](const RestoreFromRequest::Answer& answer, Printer& output) {
    print_restore(arguments, answer, output);
  };
  const InputSource send_source = [&](const Caller& reader, FunctionRef<void(std::string_view)> send) {
    pack_source(reader, tree, manifest ? &*manifest : nullptr, send);
    if (may_change) require_unchanged(tree, path, whole.given);
    if (in_mount) in_mount->release();
    if (const auto now = manifest && !in_mount ? find_manifest(os, path) : std::nullopt;
        now && now->run != manifest->run)
      throw Error(
          EBUSY,
          whole.given + " has changed while it was being read; run this again once its backup has ended");
    return "";
  };
  if (target.mount_point.empty()) return restore_root(target.given, setting, request, print, send_source);
  return relay_task(target.mount_point, request, print, send_source, complain, &user);
}

}  // namespace storhfs
