#include "engine/workspace.h"

#include "engine/ledger/ledger.h"

namespace storhfs {

std::shared_ptr<Ledger> Workspace::ledger(const Site& site) {
  const std::scoped_lock lock(mutex_);
  auto& known = ledgers_[{site.engine, site.collection}];
  auto ledger = known.lock();
  if (!ledger)
    known = ledger = std::make_shared<Ledger>(root(), findings_,
                                              traits_of(site.engine).make_format(root(), site.collection));
  return ledger;
}

}  // namespace storhfs
