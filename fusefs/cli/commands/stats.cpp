#include <fmt/format.h>
#include "engine/store/engines.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/store_operands.h"
#include "fusefs/cli/terminal_user.h"

namespace storhfs {
namespace {

/// Over storh's 256, and any in upper case.
Report bucket_spread(std::map<std::string, std::uint64_t> buckets) {
  const std::size_t used = buckets.size();
  for (int number = 0; number < 256; ++number) buckets.try_emplace(fmt::format("{:02x}", number), 0);
  std::vector<std::pair<std::uint64_t, std::string>> sorted;
  sorted.reserve(buckets.size());
  for (const auto& [name, count] : buckets) sorted.emplace_back(count, name);
  std::ranges::sort(sorted);
  return {{"used", used},
          {"min", sorted.front().first},
          {"median", sorted[sorted.size() / 2].first},
          {"max", sorted.back().first},
          {"fullest", sorted.back().second},
          {"counts", buckets}};
}

/// For a record or a view.
Statistics measure_records(const StoreOperands& operands, const Site& site) {
  StoreReader reader(operands);
  const RecordSource source = reader.source_of(site);
  std::uint64_t records = 0;
  std::uint64_t bytes = 0;
  for (const RecordId& id : reader.ids_in(source)) {
    const auto stat = source.stat(id);
    records += stat ? 1 : 0;
    bytes += stat ? stat->size : 0;
  }
  return {{{"records", records}, {"bytes", bytes}}};
}

}  // namespace

int run_stats(const Arguments& arguments) {
  const TerminalUser user(TerminalUser::Signals::kEndAtOnce);
  const StoreOperands store(arguments, StoreOperands::Use::kSurveys);
  const Reporter reporter(arguments);
  Report all = Report::array();

  const Catalog catalog = store.catalog(user);
  bool complete = catalog.omissions.empty();
  for (const Omission& omission : catalog.omissions) complain(omission.text());
  for (const Site& site : catalog.collections) {
    const std::string_view engine = layout_of(site.engine).name;
    Report& report = all.emplace_back(Report{{"name", shown_path(site.collection)}, {"engine", engine}});
    Statistics found;
    try {
      found = store.ids() ? measure_records(store, site)
                          : traits_of(site.engine).measure(user, store.root(), site);
    } catch (const Error& error) {
      found.unread.emplace_back(error.what());
    }
    user.clear_progress();
    std::ranges::for_each(found.unread, complain);
    if (!found.unread.empty()) report["error"] = found.unread.front();
    complete = complete && found.unread.empty();
    reporter.line(fmt::format("{} ({})", shown_path(site.collection), engine));
    for (const auto& [name, count] : found.counts) {
      report[name] = count;
      reporter.line(fmt::format("  {:<11}{}", name, count));
    }
    if (found.buckets.empty()) continue;
    const Report& spread = report["buckets"] = bucket_spread(std::move(found.buckets));
    reporter.line(fmt::format("  {:<11}{} in use; records in each: least {}, median {}, most {} (in {})",
                              "buckets", spread["used"].dump(), spread["min"].dump(), spread["median"].dump(),
                              spread["max"].dump(), spread["fullest"].get<std::string>()));
  }
  if (all.empty()) reporter.line(arguments.operands()[0] + " has no collections");
  reporter.finish({{"collections", all}});
  return complete ? 0 : kExitFailure;
}

}  // namespace storhfs
