#include "engine/ledger/ledgers.h"

namespace storhfs {

std::shared_ptr<Ledger> Ledgers::of(const Site& site) {
  const Lock lock(mutex_);
  in_use_sweeper_.sweep_expired(in_use_);
  auto& known = in_use_[{site.engine, site.collection}];
  auto ledger = known.lock();
  if (!ledger)
    known = ledger = std::make_shared<Ledger>(root_, findings_, make_format_(root_, site), liveness_);
  return ledger;
}

std::shared_ptr<Ledger> Ledgers::keep(const Site& site) {
  auto found = of(site);
  const Lock lock(mutex_);
  kept_sweeper_.sweep_entries(kept_, [&](const auto& kept) { return root_.lacks(kept.second); });
  kept_.emplace(found, site.collection);
  return found;
}

}  // namespace storhfs
