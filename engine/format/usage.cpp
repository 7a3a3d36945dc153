#include "engine/format/usage.h"

#include "engine/format/document_paths.h"
#include "engine/format/ledger_format.h"
#include "engine/format/limits.h"
#include "engine/format/log_format.h"
#include "engine/format/queue_format.h"
#include "engine/os/lines.h"
#include "engine/util/error.h"

#include <unordered_map>

namespace storhfs {
namespace {

bool has_record_file(const Directory& root, const std::string& data) {
  const auto is_record = [](std::string_view name, EntryType type) {
    return type == EntryType::kRegular && RecordId::from_file_name(name);
  };
  const auto any_readable = [&](const std::string& path,
                                FunctionRef<bool(std::string_view, EntryType)> matches) {
    return unless_it_fails_with({EACCES}, [&] { return root.has_entry(path, matches); });
  };
  return any_readable(data, [&](std::string_view name, EntryType type) {
    return type == EntryType::kDirectory && Bucket::parse(name) &&
           any_readable(join_path(data, name), is_record);
  });
}

Usage usage_of_documents(const Directory& root, const DocumentPaths& paths) {
  if (has_record_file(root, paths.data())) return Usage::kHasRecords;
  const bool written = holds(root, join_path(paths.collection(), layout::kWriteLock), S_IFREG) &&
                       (holds(root, paths.data(), S_IFDIR) || holds(root, paths.manifest(), S_IFREG));
  return written ? Usage::kEmptied : Usage::kUntouched;
}

/// The bytes in a ledger's files, counted until they pass `enough`.
std::uint64_t ledger_bytes(const Directory& root, const Site& site, std::uint64_t enough) {
  const auto size_of = [&](const std::string& path) { return root.stat_of(path).value_or(FileStat()).size; };
  if (site.layout().owns(layout::kQueueLog)) return size_of(join_path(site.collection, layout::kQueueLog));
  const std::string segments = join_path(site.collection, layout::kSegments);
  std::uint64_t bytes = 0;
  std::ignore = root.has_entry(segments, [&](std::string_view name, EntryType /*type*/) {
    if (name.ends_with(layout::kSegmentSuffix)) bytes += size_of(join_path(segments, name));
    return bytes > enough;
  });
  return bytes;
}

bool replay_leaves_records(const Directory& root, LedgerFormat& format) {
  std::unordered_map<RecordId, StateNumber> states;
  const LedgerFiles files = format.files();
  for (const LedgerFile& each : *files) {
    const auto file = root.find_file(each.path);
    if (!file) continue;
    for_each_line(*file, 0, format.reads_unended_line(), [&](std::string_view line) {
      const auto effect = format.parse(unframe_line(line).value_or(""));
      if (!effect || !effect->id) return;
      const auto known = states.try_emplace(*effect->id, kGone).first;
      known->second = effect->state_after.at(known->second);
      if (known->second == kGone) states.erase(known);
    });
  }
  return !states.empty();
}

Usage usage_of_ledger(const Directory& root, const Site& site, std::uint64_t most_replayed) {
  try {
    const std::uint64_t bytes =
        ledger_bytes(root, site, std::min(most_replayed, format_limits::kQuickReplayBytes));
    if (bytes == 0) return Usage::kUntouched;
    if (bytes > most_replayed) return Usage::kHasRecords;
    LogFormat log(root, site.collection);
    QueueFormat queue(root, site.collection);
    const bool found =
        site.layout().has_jobs() ? replay_leaves_records(root, queue) : replay_leaves_records(root, log);
    return found ? Usage::kHasRecords : Usage::kEmptied;
  } catch (const Error& error) {
    if (error.code() != EIO && error.code() != EACCES && error.code() != ENOENT) throw;
    return Usage::kHasRecords;  // Lines that cannot be read may hold anything.
  }
}

Usage usage_within(const Directory& root, const Site& site, std::uint64_t most_replayed) {
  return site.layout().is_ledger ? usage_of_ledger(root, site, most_replayed)
                                 : usage_of_documents(root, DocumentPaths(site.collection));
}

}  // namespace

Usage usage_of(const Directory& root, const Site& site) {
  return usage_within(root, site, format_limits::kQuickReplayBytes);
}

bool has_records(const Directory& root, const Site& site) {
  return usage_within(root, site, UINT64_MAX) == Usage::kHasRecords;
}

bool holds(const Directory& root, const std::string& path, mode_t type) {
  try {
    const auto stat = root.stat_of(path);
    return stat && (stat->mode & S_IFMT) == type;
  } catch (const Error& error) {
    // About `root` itself we must not guess.
    if (error.code() != EACCES || path.find('/') == std::string::npos) throw;
    return true;
  }
}

}  // namespace storhfs
