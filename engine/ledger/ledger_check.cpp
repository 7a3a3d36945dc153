#include "engine/ledger/ledger_check.h"

#include <fmt/core.h>
#include "engine/ledger/envelope.h"
#include "engine/ledger/replay.h"

namespace storhfs {

Verdict verify_ledger(const Directory& root, const Site& site) {
  constexpr std::size_t kMostLinesNamed = 100;
  const auto format = traits_of(site.engine).make_format(root, site.collection);
  Replay replay(root, *format);
  replay.catch_up({}, [](const RecordId&, Shelf, Shelf) {});
  Verdict verdict{replay.records().all().size(), replay.problems()};
  // A replay takes these lines on trust, as storh's does; its scans then throw.
  for (const LedgerFileReader& replayed : replay.readers()) {
    LedgerFileReader(replayed.file()).read(root, *format, [&](const LedgerFileReader::Line& line) {
      if (verdict.problems.size() >= kMostLinesNamed || (line.step.id && Envelope::parse(line.json, "")))
        return;
      verdict.problems.push_back(fmt::format("{}: the line at offset {} has {}", replayed.file().path,
                                             line.offset, line.step.id ? "broken JSON" : "no valid id"));
    });
  }
  return verdict;
}

}  // namespace storhfs
