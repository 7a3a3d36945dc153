#include "fusefs/cli/backup/rsync_options.h"

#include <algorithm>
#include <filesystem>

#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/arguments.h"

namespace storhfs {
namespace {

// Each list has the letters and the long names of some of rsync's options.

constexpr std::string_view kTakingValues =
    "e f B T M @ address backup-dir block-size bwlimit cc checksum-choice checksum-seed chmod chown "
    "compare-dest "
    "compress-choice compress-level compress-threads config contimeout copy-as copy-dest debug early-input "
    "exclude "
    "exclude-from files-from filter groupmap iconv include include-from info link-dest log-file "
    "log-file-format "
    "log-format max-alloc max-delete max-size min-size modify-window only-write-batch out-format outbuf "
    "partial-dir "
    "password-file port protocol read-batch remote-option rsh rsync-path skip-compress sockopts stderr "
    "stop-after "
    "stop-at suffix temp-dir time-limit timeout usermap write-batch zc zl zt";
constexpr std::string_view kReaching =
    "e s M 4 6 address blocking-io no-blocking-io contimeout copy-as early-input iconv ipv4 ipv6 mkpath "
    "no-motd "
    "old-args password-file port protect-args protocol remote-option rsh rsync-path secluded-args sockopts "
    "timeout "
    "trust-sender chmod chown fake-super groupmap no-g no-group no-o no-owner no-p no-perms no-t no-times "
    "numeric-ids super no-super usermap";
constexpr std::string_view kDeleting =
    "del delete delete-after delete-before delete-delay delete-during delete-excluded";
constexpr std::string_view kSelecting =
    "f C F compare-dest cvs-exclude exclude exclude-from files-from filter include include-from m max-size "
    "min-size "
    "no-r no-recursive prune-empty-dirs";
constexpr std::string_view kGuardingRemovals = "b backup backup-dir max-delete";
constexpr std::string_view kDryRun = "n dry-run list-only only-write-batch";
/// With these, rsync passes over a record that has changed, leaves half of one in the place of a good copy,
/// or puts the tree elsewhere.
constexpr std::string_view kSpoiling =
    "u R append append-verify delete-missing-args existing ignore-existing ignore-non-existing inplace "
    "partial "
    "relative remove-source-files size-only update";

bool is_among(std::string_view list, std::string_view name) {
  return std::ranges::count(split(list, ' '), name) > 0;
}

void add_option(RsyncOptions& options, std::string_view name, const RsyncOptions::Words& spelling) {
  const auto add_to = [&](RsyncOptions::Words& words) {
    words.insert(words.end(), spelling.begin(), spelling.end());
  };
  if (name == "P") {
    options.copying.emplace_back("--progress");
    options.dropped.emplace_back("--partial");
  } else if (is_among(kSpoiling, name)) {
    add_to(options.dropped);
  } else {
    add_to(is_among(kDeleting, name) ? options.deleting : options.copying);
  }
  if (name == "backup-dir")
    options.backup_dir = spelling.size() > 1 ? spelling[1] : spelling[0].substr(spelling[0].find('=') + 1);
  if (is_among(kReaching, name)) add_to(options.reaching);
  options.selects = options.selects || is_among(kSelecting, name);
  options.guards_removals = options.guards_removals || options.selects || is_among(kGuardingRemovals, name);
  options.is_dry_run = options.is_dry_run || is_among(kDryRun, name);
}

}  // namespace

RsyncOptions RsyncOptions::parse(std::span<const std::string> words) {
  RsyncOptions options;
  const auto next_word = [&] { return std::exchange(words, words.subspan(1)).front(); };
  const auto value_for = [&](const std::string& option) {
    if (words.empty()) throw UsageError(option + " needs a value");
    return next_word();
  };
  while (!words.empty()) {
    const std::string word = next_word();
    if (word.size() < 2 || word[0] != '-' || word == "--")
      throw UsageError(
          fmt::format("'{}' is no option of rsync, and a backup has one MOUNT and one DEST", word));
    if (word[1] == '-') {
      const std::string name = word.substr(2, word.find('=') - 2);
      const bool lacks_value = word.size() == name.size() + 2 && is_among(kTakingValues, name);
      add_option(options, name, lacks_value ? Words{word, value_for(word)} : Words{word});
      continue;
    }
    for (std::size_t at = 1; at < word.size(); ++at) {
      const std::string letter = word.substr(at, 1);
      if (is_among(kTakingValues, letter)) {
        add_option(
            options, letter,
            at + 1 < word.size() ? Words{'-' + word.substr(at)} : Words{'-' + letter, value_for(word)});
        break;
      }
      add_option(options, letter, {'-' + letter});
    }
  }
  return options;
}

bool RsyncOptions::keeps_copies_in(const std::string& place) const {
  namespace fs = std::filesystem;
  if (!backup_dir) return false;
  // Another machine's paths cannot be resolved here.
  if (is_remote(place)) return !backup_dir->starts_with("../");
  return is_at_or_below(fs::weakly_canonical(fs::path(place) / *backup_dir).string(), place);
}

bool is_remote(std::string_view path) {
  return path.substr(0, path.find('/')).find(':') != std::string_view::npos;
}

}  // namespace storhfs
