#include "engine/bulk/undo/undo_forecast.h"

#include <algorithm>

#include "engine/documents/document_transaction.h"
#include "engine/format/detection.h"
#include "engine/util/text.h"

namespace storhfs {

UndoForecast::Holders UndoForecast::holders_in(const IndexImage& image) {
  Holders holders;
  for (const IndexDefinition& index : image.definitions) {
    if (!index.unique) continue;
    for (const auto& [path, list] : image.lists) {
      if (list.file.field == index.field) holders[{index.field, list.file.key}] = list.ids;
    }
    if (!image.ranges.contains(index.field)) continue;
    for (const IndexImage::RangeEntry& entry : image.ranges.at(index.field))
      holders[{index.field, IndexReader::unique_key(index, entry.value)}].push_back(entry.id);
  }
  return holders;
}

void UndoForecast::require_left_empty(const Site& site, const IndexImage::Changes& changes) const {
  auto left = std::ranges::count_if(changes, [](const auto& change) { return change.second.has_value(); });
  const auto is_untouched = [&](const std::optional<RecordId>& id) { return !id || !changes.contains(*id); };
  if (site.layout().is_ledger) {
    const auto ledger = workspace_.ledgers().of(site);
    ledger->require_sound(false);
    for (StateNumber state = 0; state < kMostStates; ++state)
      left += std::ssize(ledger->ids(state).select(is_untouched));
  } else {
    for (const std::string& path : stored_record_paths(workspace_.root(), DocumentPaths(site.collection)))
      left += is_untouched(RecordId::from_file_name(base_name(path))) ? 1 : 0;
  }
  if (left > 0)
    throw Error(ENOTEMPTY, "the collection still has " + counted(static_cast<std::size_t>(left), "record"));
}

void UndoForecast::change_description(const Caller& caller, const HistoryEntry& change) {
  const auto engine = detect_engine(workspace_.root(), change.collection);
  if (!engine) return;
  const auto wanted = change.after ? std::optional(Description::parse(change.after->bytes)) : std::nullopt;
  Outlook& outlook = outlooks_[change.collection];
  if (!wanted || wanted->engine != *engine) {
    require_left_empty({*engine, change.collection}, outlook.changes);
  } else if (layout_of(*engine).has_indexes) {
    outlook.wanted = wanted->indexes;
    if (const auto image = IndexImage::of_new_indexes(
            caller, workspace_.root(), DocumentPaths(change.collection), outlook.wanted, outlook.changes))
      outlook.holders = holders_in(*image);
  }
}

void UndoForecast::change_record(const HistoryEntry& change) {
  const auto found = outlooks_.find(change.collection);
  if (found == outlooks_.end() || !change.id) return;
  Outlook& outlook = found->second;
  // Bytes that stay as they are may be corrupt, and the stored record speaks for them.
  if (change.after && change.changes_nothing()) return;
  outlook.changes[*change.id] =
      change.after
          ? std::optional(parse_record(change.after->bytes, *change.id, Dialect::kStored, outlook.wanted))
          : std::nullopt;
}

std::optional<std::vector<UniqueClaim>> UndoForecast::check(const std::string& collection, const RecordId& id,
                                                            std::string_view bytes) const {
  const auto found = outlooks_.find(collection);
  if (found == outlooks_.end()) return std::nullopt;
  const auto& [wanted, changes, holders] = found->second;
  if (!holders) return std::nullopt;
  const Fields fields = parse_record(bytes, id, Dialect::kNew, wanted);
  std::vector<UniqueClaim> claims;
  for (const IndexDefinition& index : wanted) {
    auto claim = unique_claim(collection, index, bytes, fields);
    if (!claim) continue;
    const auto ids = holders->find({claim->field, claim->key});
    if (ids != holders->end() && !ids->second.empty() && std::ranges::count(ids->second, id) == 0)
      claim->holder = ids->second.front();
    claims.push_back(std::move(*claim));
  }
  return claims;
}

}  // namespace storhfs
