#include "engine/history/expiry.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <tuple>
#include <utility>

#include "engine/durable/state_directory.h"
#include "engine/history/chapter_writer.h"
#include "engine/history/history_paths.h"
#include "engine/history/limits.h"
#include "engine/os/allocator.h"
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
  const Duration wait =
      std::min<Duration>(history.settings().chapter_age(), history_limits::kLongestClockDoubt);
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

struct ListedChapter {
  std::string path;
  FileStat stat;
};

/// Oldest first.
std::vector<ListedChapter> list_chapters(const Directory& root) {
  std::vector<ListedChapter> chapters;
  for (const std::string& directory : history_directories(root)) {
    for (std::string& path : chapters_in(root, directory)) {
      if (const auto stat = root.stat_of_checked_path(path)) chapters.push_back({std::move(path), *stat});
    }
  }
  std::ranges::sort(chapters, {},
                    [](const ListedChapter& chapter) { return std::tie(chapter.stat.mtime, chapter.path); });
  return chapters;
}

/// `let_go` first gets the chapter's collection and newest time, unless it is damaged, and may keep it.
bool remove_chapter(History& history, const ListedChapter& listed,
                    FunctionRef<bool(const std::string& collection, WallTime newest)> let_go) {
  const Directory& root = history.root();
  const LockPtr lock = try_lock_chapter(root, listed.path);
  auto file = lock ? root.find_file(listed.path) : std::nullopt;
  if (!file || !file->stat().same_bytes(listed.stat)) return false;
  std::optional<Chapter> chapter;
  WallTime newest;
  try {
    newest = history.newest_time_in(chapter.emplace(std::move(*file)));
  } catch (const Error& error) {
    if (error.code() != EIO) return false;
    chapter.reset();
  }
  if (chapter && !let_go(chapter->collection(), newest)) return false;
  root.open_directory(std::string(parent_path(listed.path))).remove_file(std::string(base_name(listed.path)));
  return true;
}

void remove_old_chapters(History& history, std::vector<ListedChapter>& chapters, WallTime oldest_kept) {
  const File expired =
      StateDirectory(history.tree())
          .file(join_path(kHistoryName, kExpiredName), Ownership::of(history.root()), expired_text({}));
  const auto let_go = [&](const std::string& /*collection*/, WallTime newest) {
    if (newest > oldest_kept) return false;
    if (newest > expired_time(history, expired)) {
      expired.write_at(0, expired_text(newest));
      expired.sync();
    }
    return true;
  };
  std::erase_if(chapters, [&](const ListedChapter& chapter) {
    return chapter.stat.mtime < oldest_kept && remove_chapter(history, chapter, let_go);
  });
}

void remove_excess_chapters(History& history, const std::vector<ListedChapter>& chapters) {
  struct Share {
    std::uint64_t size = 0;
    std::deque<const ListedChapter*> chapters;
  };
  std::map<std::string_view, Share> shares;
  std::uint64_t size = 0;
  for (const ListedChapter& chapter : chapters) {
    Share& share = shares[parent_path(chapter.path)];
    share.chapters.push_back(&chapter);
    share.size += chapter.stat.size;
    size += chapter.stat.size;
  }
  while (size > history.settings().size) {
    const auto largest =
        std::ranges::max_element(shares, {}, [](const auto& each) { return each.second.size; });
    const std::string directory(largest->first);
    Share& share = largest->second;
    const ListedChapter& chapter = *share.chapters.front();
    share.chapters.pop_front();
    share.size -= chapter.stat.size;
    size -= chapter.stat.size;
    if (&chapter == &chapters.back()) continue;
    remove_chapter(history, chapter, [&](const std::string& collection, WallTime newest) {
      std::string note;
      pack_time(note,
                std::max(newest, early_expiry_in(history.root(), directory).value_or(EarlyExpiry()).up_to));
      write_history_note(history.tree(), join_path(directory, kExpiredName), note + collection).sync();
      return true;
    });
  }
}

}  // namespace

std::uint64_t history_size(const Directory& root) {
  std::uint64_t size = 0;
  for (const ListedChapter& chapter : list_chapters(root)) size += chapter.stat.size;
  return size;
}

WallTime history_horizon(History& history) {
  const auto file = history.root().find_file(history_path(kExpiredName));
  return file ? expired_time(history, *file) : WallTime();
}

std::optional<EarlyExpiry> early_expiry_in(const Directory& root, const std::string& directory) {
  const auto note = read_history_note(root, join_path(directory, kExpiredName));
  if (!note || note->size() < sizeof(WallTime)) return std::nullopt;
  return EarlyExpiry{note->substr(sizeof(WallTime)), Unpacker(*note).time()};
}

std::vector<EarlyExpiry> early_expiries(History& history) {
  const Directory& root = history.root();
  const WallTime oldest_wanted = root.os().wall_time() - history.settings().age;
  std::vector<EarlyExpiry> found;
  for (const std::string& directory : history_directories(root)) {
    if (auto expiry = early_expiry_in(root, directory); expiry && expiry->up_to > oldest_wanted)
      found.push_back(std::move(*expiry));
  }
  std::ranges::sort(found, {}, &EarlyExpiry::collection);
  return found;
}

void trim_history(History& history) {
  const HistorySettings settings = history.settings();
  if (!settings.is_on() || !history.root().stat_of(history_path())) return;
  const WallTime confirmed = confirmed_time(history);
  history.stay_after(confirmed);  // Or a clock that goes back could make a new entry look old.
  std::vector<ListedChapter> chapters = list_chapters(history.root());
  if (chapters.empty()) return;
  remove_old_chapters(history, chapters, confirmed - settings.age);
  remove_excess_chapters(history, chapters);
  // Any thread may trim, and the heap of each would keep the room of the list.
  if (std::exchange(chapters, {}).size() >= history_limits::kManyChapters) give_back_free_memory();
}

}  // namespace storhfs
