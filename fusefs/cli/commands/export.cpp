#include "engine/query/export.h"
#include <fmt/format.h>
#include <algorithm>
#include <set>
#include <utility>
#include "engine/format/usage.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/store_operands.h"
#include "fusefs/cli/terminal_user.h"

namespace storhfs {
namespace {

/// The sites whose records belong in one export.
std::vector<Site> sites_to_export(const Caller& caller, const Arguments& arguments,
                                  const StoreOperands& operands) {
  const auto own = operands.own_site();
  if (operands.is_in_mount() && !arguments.has("engine") && (!own || own->state.empty())) {
    std::vector<Site> all;
    for (const Site& collection : operands.catalog(caller).collections)
      std::ranges::copy(states_of(collection), std::back_inserter(all));
    return all;
  }
  if (own && operands.ids()) return {*own};
  std::vector<Site> sites = operands.sites();
  // Partitions are no part of another kind of collection that has their name.
  if (sites.size() > 1 && !sites.front().layout().has_partitions) {
    const bool own_has_records = has_records(operands.root(), sites.front());
    sites.erase(sites.begin() + (own_has_records ? 1 : 0), own_has_records ? sites.end() : sites.begin() + 1);
  }
  if (const Site& site = sites.front(); !site.state_number())
    throw Error(EINVAL, fmt::format("{0} is a queue; name one of its states, such as {1}",
                                    shown_path(site.collection), join_path(site.collection, "pending")));
  return sites;
}

/// Ids that come from one source in a row.
struct Stretch {
  const RecordSource* source;
  std::vector<RecordId> ids;
};

std::vector<Stretch> in_id_order(const StoreReader& reader, const std::vector<RecordSource>& sources) {
  if (sources.size() == 1) return {{sources.data(), reader.ids_in(sources.front())}};
  std::vector<std::pair<RecordId, const RecordSource*>> all;
  for (const RecordSource& source : sources) {
    for (const RecordId& id : source.ids()) all.emplace_back(id, &source);
  }
  std::ranges::sort(all);
  std::vector<Stretch> stretches;
  for (const auto& [id, source] : all) {
    if (stretches.empty() || stretches.back().source != source) stretches.push_back({source, {}});
    stretches.back().ids.push_back(id);
  }
  return stretches;
}

void write_out(const TerminalUser& user, std::vector<Stretch> stretches) {
  std::size_t total = 0;
  for (const Stretch& stretch : stretches) total += stretch.ids.size();
  std::size_t done = 0;
  for (Stretch& stretch : stretches) {
    Export records(*stretch.source, std::move(stretch.ids), {});
    for (std::string piece; !(piece = records.next()).empty();) {
      if (std::fwrite(piece.data(), 1, piece.size(), stdout) != piece.size() || std::fflush(stdout) != 0)
        throw output_error(errno);
      if (::isatty(STDOUT_FILENO) == 0) user.progress("exporting", done + records.done(), total);
    }
    done += records.done();
  }
  user.clear_progress();
}

}  // namespace

int run_export(const Arguments& arguments) {
  // It only reads, so a signal may end it at once, even while it waits for a pipe.
  const TerminalUser user(TerminalUser::Signals::kEndAtOnce);
  const StoreOperands operands(arguments, StoreOperands::Use::kReads);
  StoreReader reader(operands);
  std::vector<RecordSource> sources;
  for (const Site& site : sites_to_export(user, arguments, operands))
    sources.push_back(reader.source_of(site, " (left out)"));
  write_out(user, in_id_order(reader, sources));
  // Whoever names the engine knows that there is another.
  if (!arguments.has("engine")) {
    for (const Omission& omission : operands.catalog(user).omissions) reader.add_problem(omission.text());
  }

  const std::set<std::string> met = reader.take_problems();
  for (const std::string& problem : met) complain(problem);
  return met.empty() ? 0 : kExitFailure;
}

}  // namespace storhfs
