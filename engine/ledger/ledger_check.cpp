#include "engine/ledger/ledger_check.h"

#include <fmt/format.h>
#include "engine/format/envelope.h"
#include "engine/ledger/limits.h"
#include "engine/ledger/replay.h"
#include "engine/os/caller.h"
#include "engine/util/error.h"

namespace storhfs {

Verdict verify_ledger(const Caller& caller, const Directory& root, LedgerFormat& format) {
  Replay replay(root, format);
  replay.catch_up({}, [](const RecordId&, StateNumber, StateNumber) {});
  Verdict verdict{replay.records().all().size(), replay.problems()};
  // A replay takes these lines on trust, as storh's does; its scans then throw.
  for (const LedgerFileReader& replayed : replay.readers()) {
    caller.stop_if_interrupted();
    caller.progress("checking files", static_cast<std::size_t>(&replayed - replay.readers().data()),
                    replay.readers().size());
    LedgerFileReader(replayed.file()).read(root, format, [&](const LedgerFileReader::Line& line) {
      if (verdict.problems.size() >= ledger_limits::kMostLinesNamed ||
          (line.effect.id && Envelope::parse(line.json, "")))
        return;
      verdict.problems.push_back(fmt::format("{}: the line at offset {} has {}", replayed.file().path,
                                             line.offset, line.effect.id ? "broken JSON" : "no valid id"));
    });
  }
  return verdict;
}

Statistics measure_ledger(const Directory& root, LedgerFormat& format,
                          std::span<const std::string_view> states) {
  Replay replay(root, format);
  std::array<std::uint64_t, kMostStates> counts{};
  replay.catch_up(
      {}, [&](const RecordId& /*id*/, StateNumber /*before*/, StateNumber after) { ++counts.at(after); });
  if (const std::string failure = replay.failure(); !failure.empty()) throw Error(EIO, failure);
  std::uint64_t bytes = 0;
  for (const LedgerFileReader& reader : replay.readers()) bytes += reader.stat().value_or(FileStat()).size;
  Statistics found{
      {{"records", replay.records().all().size()}, {"bytes", bytes}, {"files", replay.readers().size()}}};
  for (std::size_t state = 0; state < states.size(); ++state)
    found.counts.emplace_back(states[state], counts.at(state));
  return found;
}

}  // namespace storhfs
