#pragma once

#include <set>

#include "engine/query/record_source.h"
#include "engine/store/store.h"
#include "fusefs/cli/store_operands.h"

namespace storhfs {

/// Reads the records of a command's operands, as a mount would show them.
class StoreReader : Pinned {
 public:
  explicit StoreReader(const StoreOperands& operands);

  /// A record that cannot be read becomes a problem, with `remark` after the reason.
  [[nodiscard]] RecordSource source_of(const Site& site, std::string_view remark = {});
  /// Those of the source that the operands name.
  [[nodiscard]] std::vector<RecordId> ids_in(const RecordSource& source) const;

  /// Thread-safe.
  void add_problem(std::string text);
  /// Each text once.
  [[nodiscard]] std::set<std::string> take_problems();

 private:
  const StoreOperands& operands_;
  Mutex mutex_;
  std::set<std::string> problems_ GUARDED_BY(mutex_);
  Log log_;
  Store store_;
};

/// One site for each state of a queue, and otherwise the collection itself.
std::vector<Site> states_of(const Site& collection);

}  // namespace storhfs
