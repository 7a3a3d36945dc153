#include "engine/bulk/import/later_removals.h"

#include "engine/format/ledger_format.h"
#include "engine/history/history_paths.h"
#include "engine/history/history_reader.h"
#include "engine/os/lines.h"

namespace storhfs {

bool LaterRemovals::has_grown(const std::string& chapter) {
  const std::uint64_t size = workspace_.root().stat_of(chapter).value_or(FileStat()).size;
  return std::exchange(read_up_to_[chapter], size) != size;
}

void LaterRemovals::take_stock(const Site& site) {
  for (const std::string& path : chapters_in(workspace_.root(), history_directory_of(site.collection)))
    has_grown(path);
  if (!site.layout().is_ledger) return;
  const auto ledger = workspace_.ledgers().of(site);
  const LedgerFiles files = ledger->format().files();
  const Ledger::Tail tail = ledger->require_sound(false);
  for (const LedgerFile& file : *files) read_up_to_[file.path] = UINT64_MAX;  // Sealed, but for the tail's.
  read_up_to_[tail.path] = tail.good_size;
}

void LaterRemovals::read_new_lines(const Site& site) {
  const auto ledger = workspace_.ledgers().of(site);
  const LedgerFiles files = ledger->format().files();
  for (const LedgerFile& each : *files) {
    std::uint64_t& offset = read_up_to_[each.path];
    // A compaction copies only records that are there.
    const auto file =
        offset == UINT64_MAX || each.compacted ? std::nullopt : workspace_.root().find_file(each.path);
    if (!file) continue;
    offset = for_each_line(*file, offset, false, [&](std::string_view line) {
      const auto json = unframe_line(line);
      const auto effect = json ? ledger->format().parse(*json) : std::nullopt;
      if (effect && effect->id && effect->state_after[kDatalessState] == kGone)
        ++removing_lines_[*effect->id];
    });
    if (&each != &files->back()) offset = UINT64_MAX;
  }
}

void LaterRemovals::look_again(const Site& site) {
  HistoryReader reader(workspace_.history());
  reader.include(site.collection, [this](const std::string& chapter) { return has_grown(chapter); });
  for (const HistoryReader::Found& found : reader.newest([&](const EntryHead& head, const std::string&) {
         return head.time > last_entry_ &&
                (head.kind == ChangeKind::kDelete || head.kind == ChangeKind::kMove);
       }))
    recorded_.insert(found.head().record);
  if (site.layout().is_ledger) read_new_lines(site);
}

bool LaterRemovals::contains(const RecordId& id, bool was_pending) const {
  const auto lines = removing_lines_.find(id);
  return recorded_.contains(record_key(id)) ||
         (lines != removing_lines_.end() && lines->second > (was_pending ? 1U : 0U));
}

}  // namespace storhfs
