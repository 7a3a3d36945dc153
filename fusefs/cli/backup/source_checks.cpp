#include "fusefs/cli/backup/source_checks.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "engine/format/detection.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/report.h"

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

}  // namespace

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

std::optional<Manifest> manifest_of_backup(Os& os, const std::string& path, bool forces) {
  try {
    return find_path_in_mount(path) ? std::nullopt : find_manifest(os, path);
  } catch (const Error& error) {
    if (!forces)
      throw Error(error.code(),
                  fmt::format("{}; --force restores the backup without its manifest", error.what()));
    complain(fmt::format("warning: {}", error.what()));
    return std::nullopt;
  }
}

void heed_manifest(const Manifest& manifest, BackupTree& tree, const Arguments& arguments,
                   RestoreChoices& choices) {
  const std::string& given = arguments.operands()[0];
  if (!manifest.is_finished && !arguments.has("force"))
    throw Error(EINVAL,
                given + " is an unfinished backup, so nothing was changed; --force restores what it has");
  choices.is_as_stored = true;
  choices.is_incomplete =
      !manifest.is_finished || !manifest.corrupt.empty() ||
      std::ranges::any_of(manifest.directories, [](const auto& each) { return each.second.is_partial; });
  for (const std::string& path : manifest.outdated)
    complain(
        fmt::format("warning: {} is from an earlier backup, since it was corrupt or filtered out", path));
  // A record that is asked for by name is wanted, whatever has become of the rest.
  if (choices.only || tree.is_one_record()) return;
  if (const std::size_t leftovers = tree.leave_out(manifest.leftovers); leftovers > 0)
    complain(fmt::format(
        "left out {} that the store had deleted before the last backup; name a record to get it back",
        counted(leftovers, "record")));
  const std::vector<std::string> lacks =
      manifest.is_finished ? shortfalls(manifest, tree) : std::vector<std::string>();
  for (const std::string& line : lacks) complain(line);
  if (!lacks.empty() && !arguments.has("force") && !choices.skips_corrupt)
    throw Error(EINVAL, given + " lacks records, so nothing was changed; --force restores what it has");
  choices.is_incomplete = choices.is_incomplete || !lacks.empty();
  choices.store_id = manifest.store;
}

void require_unchanged(const BackupTree& tree, const std::string& path, const std::string& given) {
  const auto is_same = [](const auto& left, const auto& right) {
    return left.first == right.first && left.second.ids == right.second.ids;
  };
  if (!std::ranges::equal(tree.directories(), BackupTree(Caller(), tree.os(), path).directories(), is_same))
    throw Error(EBUSY, given +
                           " has changed while it was being read; with the right to write there, a restore "
                           "reads a snapshot");
}

}  // namespace storhfs
