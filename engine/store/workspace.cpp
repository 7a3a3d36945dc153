#include "engine/store/workspace.h"

#include "engine/ledger/ledger.h"

namespace storhfs {

std::shared_ptr<Ledger> Workspace::ledger(const Site& site) {
  const std::scoped_lock lock(mutex_);
  auto& known = ledgers_[{site.engine, site.collection}];
  auto ledger = known.lock();
  if (!ledger)
    known = ledger = std::make_shared<Ledger>(
        root(), findings_, traits_of(site.engine).make_format(root(), site.collection), is_snapshot_);
  return ledger;
}

std::shared_ptr<Ledger> Workspace::lasting_ledger(const Site& site) {
  auto found = ledger(site);
  const std::scoped_lock lock(mutex_);
  lasting_.insert(found);
  return found;
}

}  // namespace storhfs
