#include "fusefs/cli/store_reader.h"

#include "engine/json/json_error.h"
#include "fusefs/cli/process_setup.h"

namespace storhfs {

StoreReader::StoreReader(const StoreOperands& operands)
    : operands_(operands),
      log_(make_logger(LogLevel::kOff, "", true)),
      store_(operands.root().os(), log_, operands.root_path(), {WatchMode::kNone}) {
  store_.workspace().findings().observe([this](const std::string& damage) { add_problem(damage); });
}

RecordSource StoreReader::source_of(const Site& site, std::string_view remark) {
  const auto skipped = [this, site, remark = std::string(remark)](const RecordId& id, const Error& error) {
    add_problem(reason_with_file(join_path(site.collection, id.file_name()), error) + remark);
  };
  RecordSource source{store_.open(site, store_.watcher().make_set(store_.root(), {})), &store_.os(), skipped};
  for (const RecordId& id : operands_.removed_from(site)) source.pending[id] = nullptr;
  return source;
}

std::vector<RecordId> StoreReader::ids_in(const RecordSource& source) const {
  const auto& chosen = operands_.ids();
  return chosen ? *chosen : source.ids();
}

void StoreReader::add_problem(std::string text) {
  const Lock lock(mutex_);
  problems_.insert(std::move(text));
}

std::set<std::string> StoreReader::take_problems() {
  const Lock lock(mutex_);
  return std::exchange(problems_, {});
}

std::vector<Site> states_of(const Site& collection) {
  if (collection.state_number()) return {collection};
  std::vector<Site> sites;
  for (const std::string_view state : layout_of(collection.engine).states)
    sites.push_back({collection.engine, collection.collection, std::string(state)});
  return sites;
}

}  // namespace storhfs
