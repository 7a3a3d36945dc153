#include <algorithm>

#include "tests/support/timeline_rules.h"

namespace storhfs::test::concurrent {

Names recording_violations(const Timeline& timeline) {
  Names found;
  for (const Event& event : timeline.events) {
    if (event.actor == kApplication || event.bytes.empty()) continue;
    const auto has_it = [&](const std::optional<std::string>& bytes) {
      return bytes && bytes->find(event.bytes) != std::string::npos;
    };
    const auto has_entry = [&](const Names& entries) { return std::ranges::any_of(entries, has_it); };
    const bool is_recorded = std::ranges::any_of(timeline.recorded, has_entry);
    if (event.error != 0 && is_recorded) found.push_back("phantom: " + describe(event));

    bool is_missing = std::ranges::any_of(timeline.events, [&](const Event& other) {
      return has_it(other.found) && !has_entry(timeline.recorded.at(other.collection));
    });
    for (std::size_t collection = 0; collection < kCollections.size(); ++collection)
      is_missing = is_missing ||
                   (has_it(timeline.stored.at(collection)) && !has_entry(timeline.recorded.at(collection)));
    // A draft may have followed its record to a scratch name, and a batch may join saves or drop them.
    const bool is_surely_stored = event.error == 0 && !timeline.batches.at(event.actor) &&
                                  (event.act == Act::kRenameOnto ||
                                   std::ranges::count(timeline.events, Act::kMoveAside, &Event::act) == 0);
    if (is_missing || (is_surely_stored && !is_recorded)) found.push_back("unrecorded: " + describe(event));
  }
  return found;
}

}  // namespace storhfs::test::concurrent
