#include <fmt/format.h>

#include "engine/collection/reports.h"
#include "engine/collection/schema_guard.h"
#include "engine/format/layout.h"
#include "engine/format/record_parser.h"
#include "engine/os/file_lock.h"
#include "engine/store/engines.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/backup/verify_backup.h"
#include "fusefs/cli/check_report.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/store_operands.h"
#include "fusefs/cli/terminal_user.h"

namespace storhfs {
namespace {

/// A record that cannot be read becomes a problem of the reader's.
CheckReport check_site(const Caller& caller, StoreReader& reader, const Site& site, const Schema* schema) {
  constexpr std::size_t kBatch = 4096;
  if (site.state == layout::kJobStates.back()) schema = nullptr;
  const RecordSource source = reader.source_of(site);
  const std::vector<RecordId> all = reader.ids_in(source);
  CheckReport report{all.size()};
  for (std::size_t done = 0; done < all.size(); done += kBatch) {
    caller.stop_if_interrupted();
    caller.progress("checking", done, all.size());
    const auto ids = std::span(all).subspan(done, std::min(kBatch, all.size() - done));
    std::vector<std::string> problems(ids.size());
    source.read_each(ids, [&](std::size_t number, std::string_view record) {
      parse_record(record, ids[number], Dialect::kStored, {});
      if (schema != nullptr)
        problems[number] = schema_problem(*schema, join_path(site.path(), ids[number].file_name()), record);
    });
    std::erase(problems, "");
    std::ranges::move(problems, std::back_inserter(report.problems));
  }
  return report;
}

// Neither of the next two takes a lock, since each record is judged by itself.

/// A line for each record of the collection that breaks its schema. It leaves corrupt records to the engine's
/// check.
std::vector<std::string> schema_problems(const Caller& caller, const StoreOperands& operands,
                                         const Site& collection) {
  std::vector<std::string> problems;
  try {
    const auto schema = SchemaGuard(operands.root(), collection.collection).current();
    if (!schema) return problems;
    StoreReader reader(operands);
    for (const Site& site : states_of(collection))
      std::ranges::move(check_site(caller, reader, site, schema.get()).problems,
                        std::back_inserter(problems));
  } catch (const Error& error) {
    if (error.code() == EINTR) throw;
    problems.emplace_back(error.what());
  }
  return problems;
}

/// For a record or a view: whether each can be read, and satisfies the schema.
CheckReport verify_records(const Caller& caller, const StoreOperands& operands, const Site& site) {
  StoreReader reader(operands);
  CheckReport report =
      check_site(caller, reader, site, SchemaGuard(operands.root(), site.collection).current().get());
  std::ranges::copy(reader.take_problems(), std::back_inserter(report.problems));
  return report;
}

/// Why nobody can write to the collection; empty if its lock file is sound, or not made yet.
std::string lock_problem(const Directory& root, const Site& site) {
  try {
    const auto stat = root.stat_of(site.lock_path());
    if (stat && !stat->is_regular()) return site.lock_path() + " is not a regular file";
    std::ignore = root.find_file(site.lock_path());
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

/// The lock would stop the application, so it is taken only to make sure of a problem: a write in progress
/// looks like one.
CheckReport verify_live(const Caller& caller, const Directory& root, const Site& site) {
  const EngineTraits& traits = traits_of(site.engine);

  try {
    CheckReport report = traits.verify(caller, root, site);
    if (std::string problem = lock_problem(root, site); !problem.empty()) {
      report.problems.push_back(std::move(problem));
      return report;
    }
    if (report.problems.empty()) return report;
    const LockPtr lock = FileLock::take_existing(caller, root, site.lock_path());
    return lock ? traits.verify(caller, root, site) : report;
  } catch (const Error& error) {
    return {0, {error.what()}};
  }
}

Report verify_and_report(const TerminalUser& user, const Reporter& reporter, const StoreOperands& store,
                         const Site& site) {
  CheckReport report =
      store.ids() ? verify_records(user, store, site) : verify_live(user, store.root(), site);
  if (!store.ids())
    std::ranges::move(schema_problems(user, store, site), std::back_inserter(report.problems));
  user.clear_progress();
  return report_of(reporter, site.collection, site.engine, report);
}

Report repair_and_report(const TerminalUser& user, const Reporter& reporter, StoreOperands& store,
                         const Site& site) {
  Site writing = site;
  if (!writing.state_number()) writing.state = layout_of(site.engine).states.front();
  const Repairs done = traits_of(site.engine).make_writer(store.workspace(), writing, {})->repair(user);
  user.clear_progress();
  Report cuts = Report::array();
  for (const std::string& path : done.quarantined) reporter.line("moved a corrupt record to " + path);
  for (const Repairs::Cut& cut : done.cuts) {
    reporter.line(fmt::format("cut {} from {} at offset {}; they are kept in {}", counted(cut.bytes, "byte"),
                              cut.file, cut.offset, cut.copy));
    cuts.push_back({{"file", cut.file}, {"offset", cut.offset}, {"bytes", cut.bytes}, {"copy", cut.copy}});
  }
  if (done.restart == Restart::kNeeded)
    complain(restart_advice(site, CollectionUsers::of(store.root(), site)));
  if (done.swept > 0) reporter.line("removed " + counted(done.swept, "temporary file"));
  if (done.requeued > 0)
    reporter.line(fmt::format("requeued {} claimed an hour or more ago", counted(done.requeued, "job")));
  Report report = verify_and_report(user, reporter, store, site);
  report.update({{"quarantined", done.quarantined},
                 {"cuts", cuts},
                 {"swept", done.swept},
                 {"requeued", done.requeued}});
  return report;
}

Report reindex_and_report(const TerminalUser& user, const Reporter& reporter, StoreOperands& store,
                          const Site& site) {
  const std::string_view name = shown_path(site.collection);
  const auto reindex = traits_of(site.engine).reindex;
  if (reindex == nullptr)
    throw Error(EPERM, fmt::format("{} is a {}; only document collections have indexes", name,
                                   layout_of(site.engine).name));
  const Reindexed done = reindex(user, store.workspace(), site);
  user.clear_progress();
  if (done.restart == Restart::kNeeded)
    complain(restart_advice(site, CollectionUsers::of(store.root(), site)));
  reporter.line(fmt::format("{}: indexed {} of {}", name, counted(done.fields, "field"),
                            counted(done.records, "record")));
  return {{"name", name}, {"fields", done.fields}, {"records", done.records}};
}

/// A partitioned log, or a directory of collections, gets one report, of the form of any collection's.
void add_up(Report& sum, const Report& part, const std::string& name) {
  if (sum.is_null()) {
    sum = part;
    return;
  }
  for (const auto& member : part.items()) {
    Report& total = sum[member.key()];
    if (total.is_array()) total.insert(total.end(), member.value().begin(), member.value().end());
    if (total.is_number()) total = total.get<std::uint64_t>() + member.value().get<std::uint64_t>();
    if (total.is_boolean()) total = total == true && member.value() == true;
  }
  sum["name"] = name;
}

}  // namespace

int run_verify(const Arguments& arguments) {
  if (is_backup(arguments.operands()[0])) return verify_backup(arguments);
  const TerminalUser user(TerminalUser::Signals::kEndAtOnce);
  const StoreOperands store(arguments, StoreOperands::Use::kSurveys);
  const Reporter reporter(arguments);
  Report all = Report::array();
  const Catalog catalog = store.catalog(user);
  for (const Site& site : catalog.collections) all.push_back(verify_and_report(user, reporter, store, site));
  Report left_out = Report::array();
  for (const Omission& omission : catalog.omissions) {
    reporter.line(omission.text());
    left_out.push_back({{"name", shown_path(omission.path)}, {"reason", omission.reason}});
  }
  return conclude(reporter, all, left_out,
                  all.empty() ? std::vector{nothing_to_check(arguments)} : std::vector<std::string>());
}

int run_reindex(const Arguments& arguments) {
  const TerminalUser user;
  StoreOperands store(arguments, StoreOperands::Use::kRepairs);
  std::vector<Site> sites =
      store.is_in_mount() ? store.catalog(user).collections : std::vector{store.sites().front()};
  if (sites.size() > 1)
    std::erase_if(sites, [](const Site& site) { return traits_of(site.engine).reindex == nullptr; });
  if (sites.empty()) throw Error(ENOENT, arguments.operands()[0] + " has no document collection");
  const Reporter reporter(arguments);
  Report all;
  for (const Site& site : sites) add_up(all, reindex_and_report(user, reporter, store, site), store.name());
  reporter.finish(all);
  return 0;
}

int run_repair(const Arguments& arguments) {
  const TerminalUser user;
  StoreOperands store(arguments, StoreOperands::Use::kRepairs);
  const Reporter reporter(arguments);
  Report all;
  const Catalog catalog = store.catalog(user);
  if (catalog.collections.empty()) throw Error(ENOENT, arguments.operands()[0] + " has no collection");
  for (const Site& site : catalog.collections)
    add_up(all, repair_and_report(user, reporter, store, site), store.name());
  reporter.finish(all);
  return all["ok"] == true ? 0 : kExitFailure;
}

}  // namespace storhfs
