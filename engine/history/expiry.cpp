#include "engine/history/expiry.h"

#include <fmt/format.h>

#include <algorithm>

#include <tuple>
#include <utility>
#include "engine/durable/state_directory.h"
#include "engine/history/chapter_writer.h"
#include "engine/history/history_note.h"
#include "engine/history/history_paths.h"
#include "engine/util/path.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

constexpr std::string_view kExpiredName = "expired";
constexpr std::string_view kClockName = "clock";
constexpr std::size_t kExpiredDigits = 19;

/// Always of one size, so that it can be written over on a full disk.
std::string expired_text(WallTime time) {
  return fmt::format("{}{:0{}}\n", kHistoryTag, time.time_since_epoch().count(), kExpiredDigits);
}

WallTime expired_time(History& history, const File& file) {
  const std::string text = file.read_start(kHistoryTag.size() + kExpiredDigits);
  if (!text.starts_with(kHistoryTag)) return {};
  const WallTime time{
      Duration(parse_number<std::int64_t>(std::string_view(text).substr(kHistoryTag.size())).value_or(0))};
  // Damage must not hide what is recorded from now on.
  return time == WallTime() || time <= history.latest_time() ? time : WallTime();
}

/// One reading of the clock may be wrong. So it counts only as far as an earlier reading bears it out, and
/// the machine must have run for a good while between the two. Returns the epoch until it has.
WallTime confirmed_time(History& history) {
  const Duration wait = std::min<Duration>(history.settings().chapter_age(), std::chrono::days(1));
  const Os& os = history.root().os();
  const WallTime now = os.wall_time();
  const auto note = read_history_note(history.root(), history_path(kClockName));
  const auto uptime = static_cast<std::uint64_t>(os.now().time_since_epoch().count());
  WallTime earlier = now;
  std::uint64_t waited = 0;
  if (note) {
    Unpacker in(*note);
    earlier = in.time();
    waited = in.number(8);
    const std::uint64_t last_uptime = in.number(8);
    waited += uptime >= last_uptime ? uptime - last_uptime : uptime;
  }
  const bool is_due = std::cmp_greater_equal(waited, wait.count());
  std::string next;
  pack_time(next, is_due ? now : earlier);
  pack(next, is_due ? 0 : waited, 8);
  pack(next, uptime, 8);
  try {
    write_history_note(history.tree(), history_path(kClockName), next);
  } catch (const Error&) {
    return {};  // The size is kept to all the same.
  }
  return is_due ? std::min(earlier, now - wait) + wait : WallTime();
}

/// Empty if the chapter is not ours to remove.
std::optional<WallTime> newest_time_in(History& history, File file) {
  try {
    return history.newest_time_in(std::move(file));
  } catch (const Error& error) {
    return error.code() == EIO ? std::optional(WallTime()) : std::nullopt;
  }
}

/// Unless it has an entry after `limit`.
bool remove_chapter(History& history, const File& expired, const std::string& path, const FileStat& listed,
                    WallTime limit) {
  const Directory& root = history.root();
  const LockPtr lock = try_lock_chapter(root, path);
  auto file = lock ? root.find_file(path) : std::nullopt;
  if (!file || !file->stat().same_bytes(listed)) return false;
  const auto newest = newest_time_in(history, std::move(*file));
  if (!newest || *newest > limit) return false;
  if (*newest > expired_time(history, expired)) {
    expired.write_at(0, expired_text(*newest));
    expired.sync();
  }
  root.open_directory(std::string(parent_path(path))).remove_file(std::string(base_name(path)));
  return true;
}

struct ChapterList {
  std::vector<std::pair<FileStat, std::string>> chapters;
  std::uint64_t size = 0;
};

ChapterList list_chapters(const Directory& root) {
  ChapterList list;
  for (const std::string& directory : history_directories(root)) {
    for (std::string& path : chapters_in(root, directory)) {
      const auto stat = root.stat_of_checked_path(path);
      if (stat) list.size += list.chapters.emplace_back(*stat, std::move(path)).first.size;
    }
  }
  return list;
}

}  // namespace

std::uint64_t history_size(const Directory& root) { return list_chapters(root).size; }

WallTime history_horizon(History& history) {
  const auto file = history.root().find_file(history_path(kExpiredName));
  return file ? expired_time(history, *file) : WallTime();
}

void trim_history(History& history) {
  const HistorySettings settings = history.settings();
  const Directory& root = history.root();
  if (!settings.is_on() || !root.stat_of(history_path())) return;
  const WallTime confirmed = confirmed_time(history);
  history.stay_after(confirmed);  // Or a clock that goes back could make a new entry look old.
  auto [chapters, size] = list_chapters(root);
  if (chapters.empty()) return;
  std::ranges::sort(chapters, {},
                    [](const auto& chapter) { return std::tie(chapter.first.mtime, chapter.second); });
  const File expired =
      StateDirectory(history.tree())
          .file(join_path(kHistoryName, kExpiredName), Ownership::of(root), expired_text({}));
  const WallTime oldest_kept = confirmed - settings.age;
  for (const auto& [stat, path] : chapters) {
    const bool is_in_excess = size > settings.size && &path != &chapters.back().second;
    if (!is_in_excess && stat.mtime >= oldest_kept) break;
    if (remove_chapter(history, expired, path, stat, is_in_excess ? WallTime::max() : oldest_kept))
      size -= stat.size;
  }
}

}  // namespace storhfs
