#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "engine/durable/state_directory.h"
#include "engine/format/detection.h"
#include "engine/util/path.h"
#include "engine/util/scope_exit.h"
#include "engine/util/text.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/preflight.h"
#include "fusefs/cli/process_setup.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/task_relay.h"
#include "fusefs/cli/tree_operand.h"
#include "fusefs/commands/services.h"

namespace storhfs {
namespace {

namespace fs = std::filesystem;

/// What --delete needs of a source, as far as the daemon cannot tell from what it is sent.
void require_fit_to_delete_by(const BackupTree& tree, const TreeOperand& target, const std::string& source) {
  const fs::path there = fs::path(target.mount_point) / target.directory;
  const BackupTree::Listed& top = tree.directories().at("");
  const bool is_state = may_be_state(target.directory) &&
                        base_name(target.directory) == fs::canonical(source).filename().string();
  if (!top.has_description && !is_state && (!top.ids.empty() || target.ids))
    throw Error(EINVAL,
                fmt::format("--delete needs a whole collection, and {} has no {}", source, kDescriptionName));
  if (target.mount_point.empty()) return;
  if (target.ids &&
      std::ranges::none_of(top.ids, [&](const RecordId& id) { return fs::exists(there / id.file_name()); }))
    throw Error(EINVAL,
                fmt::format("{} has none of the records that are there now, so nothing was changed", source));
  for (const std::string& stray : tree.strays()) {
    if (fs::exists(there / stray / kDescriptionName) ||
        (!base_name(stray).starts_with('.') && fs::is_directory(there / stray)))
      throw Error(
          EINVAL,
          fmt::format(
              "{} is no directory of records, so --delete would remove those that the store has there",
              join_path(source, stray)));
  }
}

/// Narrows the source to the records that PATH names, and refuses a source that cannot be meant.
void match_up(BackupTree& tree, const TreeOperand& target, const std::string& source, bool deletes) {
  if (!tree.problems().empty() && tree.directories().empty()) return;
  const bool is_empty = tree.count_records() == 0 && tree.problems().empty();
  const bool has_descriptions = std::ranges::any_of(
      tree.directories(), [](const auto& directory) { return directory.second.has_description; });
  if (is_empty && (deletes || !has_descriptions))
    throw Error(ENOENT, fmt::format("{} has no records, so nothing was changed", source));
  if (deletes) require_fit_to_delete_by(tree, target, source);
  if (!target.ids) return;
  tree.keep_only(*target.ids);
  if (tree.count_records() == 0 && tree.problems().empty() && !deletes)
    throw Error(ENOENT, fmt::format("{} has none of the records of {}, so nothing was changed", source,
                                    target.given));
}

void warn_of_strays(const BackupTree& tree) {
  const std::vector<std::string>& strays = tree.strays();
  if (strays.empty()) return;
  complain(fmt::format("warning: left out {}, which is no record{}", strays.front(),
                       strays.size() > 1 ? fmt::format(", and {} more", strays.size() - 1) : ""));
}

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
    Report problems = Report::array();
    for (const auto& [path, reason] : done.problems)
      problems.push_back({{"path", shown_path(path)}, {"reason", reason}});
    output.write(json_text({{"dry_run", is_dry_run},
                            {"added", done.added},
                            {"changed", done.changed},
                            {"removed", done.removed},
                            {"unchanged", done.unchanged},
                            {"descriptions", done.descriptions},
                            {"queues_left_alone", done.queues_left_alone},
                            {"problems", problems},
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

}  // namespace

int run_restore(const Arguments& arguments) {
  const TreeOperand target = TreeOperand::of(arguments.operands()[1]);
  if (target.is_in_snapshot) throw Error(EROFS, target.given + " is in a snapshot, which can only be read");
  if (target.mount_point.empty() && find_path_in_mount(target.given))
    throw Error(EROFS, target.given + " can only be read");
  const TreeOperand whole = TreeOperand::of(arguments.operands()[0]);
  const std::string source = whole.part_for(target);
  if (source != whole.given && !fs::exists(source))
    throw Error(ENOENT, fmt::format("{} has no {}, so nothing was changed", whole.given, target.directory));
  Os os;
  BackupTree tree(Caller(), os, source);
  const auto setting =
      target.mount_point.empty() ? setting_of_root(target.given, source) : RestoreWriter::Setting::kLive;
  match_up(tree, target, source, arguments.has("delete"));
  warn_of_strays(tree);

  const RestoreFromRequest request{{{{target.given, target.directory}}, writes_unless_dry_run(arguments)},
                                   target.ids,
                                   arguments.has("delete"),
                                   arguments.has("queues")};
  const auto print = [&](const RestoreFromRequest::Answer& answer, Printer& output) {
    print_restore(arguments, answer, output);
  };
  const InputSource send_source = [&](const Caller& user, FunctionRef<void(std::string_view)> send) {
    pack_source(user, tree, send);
    return "";
  };
  if (target.mount_point.empty()) return restore_root(target.given, setting, request, print, send_source);
  return relay_task(target.mount_point, request, print, send_source);
}

}  // namespace storhfs
