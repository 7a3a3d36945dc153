#include "engine/history/expiry.h"

#include <fmt/format.h>

#include <algorithm>

#include <tuple>
#include "engine/durable/state_directory.h"
#include "engine/history/chapter_writer.h"
#include "engine/history/history_paths.h"
#include "engine/util/path.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

constexpr std::string_view kExpiredName = "expired";
constexpr std::size_t kExpiredDigits = 19;

/// Always of one size, so that it can be written over on a full disk.
std::string expired_text(WallTime time) {
  return fmt::format("{}{:0{}}\n", kHistoryTag, time.time_since_epoch().count(), kExpiredDigits);
}

WallTime expired_time(const File& file) {
  const std::string text = file.read_start(kHistoryTag.size() + kExpiredDigits);
  if (!text.starts_with(kHistoryTag)) return {};
  const WallTime time{
      Duration(parse_number<std::int64_t>(std::string_view(text).substr(kHistoryTag.size())).value_or(0))};
  // Damage must not hide what is recorded from now on.
  return time <= file.os().wall_time() ? time : WallTime();
}

/// Empty if the chapter is not ours to remove.
std::optional<WallTime> newest_time_in(History& history, File file) {
  WallTime newest;
  try {
    history.with_contents(Chapter(std::move(file)),
                          [&](const ChapterContents& contents) { newest = contents.newest; });
  } catch (const Error& error) {
    if (error.code() != EIO) return std::nullopt;
  }
  return newest;
}

bool remove_chapter(History& history, const File& expired, const std::string& path, const FileStat& listed) {
  const Directory& root = history.root();
  const LockPtr lock = try_lock_chapter(root, path);
  auto file = lock ? root.find_file(path) : std::nullopt;
  if (!file || !file->stat().same_bytes(listed)) return false;
  const auto newest = newest_time_in(history, std::move(*file));
  if (!newest) return false;
  if (*newest > expired_time(expired)) {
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
  const HistorySettings settings = history.settings();
  const auto file = history.root().find_file(history_path(kExpiredName));
  return std::max(file ? expired_time(*file) : WallTime(),
                  settings.is_on() ? history.root().os().wall_time() - settings.age : WallTime());
}

void trim_history(History& history) {
  const HistorySettings settings = history.settings();
  const Directory& root = history.root();
  if (!settings.is_on()) return;
  auto [chapters, size] = list_chapters(root);
  if (chapters.empty()) return;
  std::ranges::sort(chapters, {},
                    [](const auto& chapter) { return std::tie(chapter.first.mtime, chapter.second); });
  const File expired =
      StateDirectory(history.tree())
          .file(join_path(kHistoryName, kExpiredName), Ownership::of(root), expired_text({}));
  const WallTime oldest_kept = root.os().wall_time() - settings.age;
  for (const auto& [stat, path] : chapters) {
    const bool is_in_excess = size > settings.size && &path != &chapters.back().second;
    if (!is_in_excess && stat.mtime >= oldest_kept) break;
    if (remove_chapter(history, expired, path, stat)) size -= stat.size;
  }
}

}  // namespace storhfs
