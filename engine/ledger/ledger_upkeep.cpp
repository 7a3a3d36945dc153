#include "engine/ledger/ledger_upkeep.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <unistd.h>

#include "engine/durable/staging.h"
#include "engine/durable/state_directory.h"
#include "engine/format/envelope.h"
#include "engine/ledger/ledger_file_reader.h"
#include "engine/ledger/limits.h"
#include "engine/ledger/replay.h"
#include "engine/os/caller.h"
#include "engine/util/error.h"
#include "engine/util/path.h"
#include "engine/util/random.h"

namespace storhfs {
namespace {

std::string keep_tail(DurableTree& tree, const File& file, std::uint64_t offset) {
  const Directory kept = StateDirectory(tree).directory("cut");
  const std::string name =
      fmt::format("{:%Y%m%dT%H%M%S}Z-{:08x}-{}", fmt::gmtime(to_timespec(file.os().wall_time()).tv_sec),
                  static_cast<std::uint32_t>(random_bits()), base_name(file.path()).substr(0, 200));
  const File copy = kept.create_file(name);
  copy.copy_from(file, offset);
  // For its owner alone, since the directories that guard the original do not guard this.
  const FileStat stat = file.stat();
  if (::geteuid() == 0) copy.apply({.uid = stat.uid, .gid = stat.gid});
  copy.sync();
  kept.sync();
  return copy.path();
}

}  // namespace

CheckReport verify_ledger(const Caller& caller, const Directory& root, LedgerFormat& format) {
  Replay replay(root, format);
  replay.catch_up({}, [](const RecordId&, StateNumber, StateNumber) {});
  CheckReport report{replay.records().all().size(), replay.problems()};
  // A replay takes these lines on trust, as storh's does; its scans then throw.
  for (const LedgerFileReader& replayed : replay.readers()) {
    caller.stop_if_interrupted();
    caller.progress("checking files", static_cast<std::size_t>(&replayed - replay.readers().data()),
                    replay.readers().size());
    LedgerFileReader(replayed.file()).read(root, format, [&](const LedgerFileReader::Line& line) {
      if (report.problems.size() >= ledger_limits::kMostLinesNamed ||
          (line.effect.id && Envelope::parse(line.json, "")))
        return;
      report.problems.push_back(fmt::format("{}: the line at offset {} has {}", replayed.file().path,
                                            line.offset, line.effect.id ? "broken JSON" : "no valid id"));
    });
  }
  return report;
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

void cut_tail(const File& file, std::uint64_t offset, std::string_view filler) {
  file.write_at(offset, filler);
  file.truncate(offset + filler.size());
  file.sync();
}

Repairs cut_bad_lines(const Caller& caller, DurableTree& tree, LedgerFormat& format, const Ownership& owner,
                      std::string_view filler) {
  Repairs done;
  std::vector<Repairs::Cut>& cuts = done.cuts;
  const LedgerFiles files = format.files();
  for (std::size_t number = 0; number < files->size(); ++number) {
    if (cuts.empty()) caller.stop_if_interrupted();
    caller.progress("checking files", number, files->size());
    LedgerFileReader reader((*files)[number]);
    reader.read(tree.root(), format, [](const LedgerFileReader::Line& /*line*/) {});
    if (!reader.failure().empty()) throw Error(EIO, reader.failure());
    const auto offset = reader.first_bad_line();
    if (!offset) continue;
    const File file = tree.root().open_file(reader.file().path, O_RDWR);
    const FileStat stat = file.stat();
    cuts.push_back({file.path(), *offset, stat.size - *offset, keep_tail(tree, file, *offset)});
    if (*offset < reader.good_size() || number + 1 < files->size()) done.restart = Restart::kNeeded;
    if (stat.links == 1 || number + 1 == files->size()) {
      cut_tail(file, *offset, filler);
      continue;
    }
    Staging staging(tree, owner, 1);  // A snapshot has this file too.
    staging.write_like(file.path(), file.read_start(*offset), file);
    staging.carry_out();
  }
  return done;
}

}  // namespace storhfs
