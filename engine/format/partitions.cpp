#include "engine/format/partitions.h"

#include <fmt/chrono.h>
#include <algorithm>
#include "engine/format/detection.h"
#include "engine/format/layout.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

constexpr std::string_view kDailyForm = "0000-00-00";
constexpr std::string_view kMonthlyForm = "0000-00";

bool is_partition_name(std::string name) {
  std::ranges::replace_if(name, [](char letter) { return letter >= '0' && letter <= '9'; }, '0');
  return name == kDailyForm || name == kMonthlyForm;
}

}  // namespace

std::vector<Site> partitions_of(const Directory& root, const std::string& path) {
  const std::string all = join_path(path, layout::kPartitions);
  std::vector<Site> found;
  for (const std::string& name : root.names(all)) {
    const auto engine = is_partition_name(name) ? detect_engine(root, join_path(all, name)) : std::nullopt;
    if (engine && layout_of(*engine).has_partitions) found.push_back({*engine, join_path(all, name)});
  }
  return found;
}

Site partition_for(const RecordId& id, const Site& sibling) {
  const std::tm utc = fmt::gmtime(std::chrono::floor<std::chrono::seconds>(id.created()).count());
  const std::string name = fmt::format("{:%Y-%m-%d}", utc).substr(0, base_name(sibling.collection).size());
  return {sibling.engine, join_path(parent_path(sibling.collection), name)};
}

}  // namespace storhfs
