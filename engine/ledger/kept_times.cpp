#include "engine/ledger/kept_times.h"

#include <fmt/format.h>
#include <charconv>
#include "engine/ledger/ledger.h"
#include "engine/os/lines.h"
#include "engine/util/error.h"
#include "engine/util/path.h"

namespace storhfs {

std::string kept_times_path(const LedgerFormat& format) {
  return join_path(parent_path(format.defining_file()), ".storhfs-times");
}

void keep_times(const Directory& root, LedgerFormat& format, Ledger& live) {
  Replay replay(root, format);
  replay.catch_up({}, [](const RecordId&, StateNumber, StateNumber) {});
  live.catch_up();
  std::string lines;
  replay.records().all().scan(std::nullopt, [&](const LedgerRecord& frozen) {
    const auto now = live.record_of(frozen.id);
    if (!now) return true;
    // Each version has a later second than the last, so the second before a newer one is no other version's.
    const WallTime mtime = now->same_data(frozen) ? now->mtime : now->mtime - std::chrono::seconds(1);
    if (mtime != frozen.mtime)
      lines += fmt::format("{} {}\n", frozen.id.text(), mtime.time_since_epoch().count());
    return true;
  });
  if (lines.empty()) return;
  const File file = root.create_file(kept_times_path(format));
  file.write_at(0, lines);
  file.sync();
}

void restore_times(const Directory& root, const LedgerFormat& format, Replay& replay) {
  const auto restore = [&](std::string_view line) {
    const auto id = RecordId::parse(line.substr(0, RecordId::kTextSize));
    Duration::rep time = 0;
    if (id && line.size() > RecordId::kTextSize &&
        std::from_chars(line.begin() + RecordId::kTextSize + 1, line.end(), time).ec == std::errc())
      replay.set_mtime(*id, WallTime(Duration(time)));
  };
  // If another user's daemon took the snapshot, the replay's times will do.
  unless_it_fails_with({EACCES}, [&] {
    if (const auto file = root.find_file(kept_times_path(format))) for_each_line(*file, 0, false, restore);
  });
}

}  // namespace storhfs
