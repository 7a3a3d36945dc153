#include "fusefs/cli/record_check.h"

#include <fmt/format.h>

#include "engine/collection/schema_guard.h"
#include "engine/format/layout.h"
#include "engine/format/record_parser.h"
#include "engine/util/text.h"
#include "fusefs/cli/store_reader.h"

namespace storhfs {
namespace {

/// Empty if the record satisfies the schema.
std::string schema_problem(const Schema& schema, const std::string& path, std::string_view record) {
  try {
    const std::vector<Violation> violations = schema.violations(record);
    if (violations.empty()) return {};
    const ContentError first(TextPosition::of(record, violations.front().offset), violations.front().problem);
    const std::size_t more = violations.size() - 1;
    return reason_with_file(path, first) + (more > 0 ? fmt::format(" (and {} more)", more) : "");
  } catch (const ContentError& error) {
    return reason_with_file(path, error);
  }
}

/// A record that cannot be read becomes a problem of the reader's.
Verdict check_site(const Caller& caller, StoreReader& reader, const Site& site, const Schema* schema) {
  constexpr std::size_t kBatch = 4096;
  if (site.state == layout::kJobStates.back()) schema = nullptr;
  const RecordSource source = reader.source_of(site);
  const std::vector<RecordId> all = reader.ids_in(source);
  Verdict verdict{all.size()};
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
    std::ranges::move(problems, std::back_inserter(verdict.problems));
  }
  return verdict;
}

}  // namespace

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

Verdict verify_records(const Caller& caller, const StoreOperands& operands, const Site& site) {
  StoreReader reader(operands);
  Verdict verdict =
      check_site(caller, reader, site, SchemaGuard(operands.root(), site.collection).current().get());
  std::ranges::copy(reader.take_problems(), std::back_inserter(verdict.problems));
  return verdict;
}

}  // namespace storhfs
