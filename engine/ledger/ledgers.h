#pragma once

#include <map>

#include "engine/format/engine_layout.h"
#include "engine/ledger/ledger.h"
#include "engine/util/mutex.h"
#include "engine/util/sweeper.h"

namespace storhfs {

/// The logs and queues of one root that are in use, so that each is replayed and kept in memory once.
/// Thread-safe.
class Ledgers : Pinned {
 public:
  using FormatMaker = std::unique_ptr<LedgerFormat> (*)(const Directory& root, const Site& site);

  Ledgers(const Directory& root, Findings& findings, Liveness liveness, FormatMaker maker)
      : root_(root), findings_(findings), liveness_(liveness), make_format_(maker) {}

  [[nodiscard]] const Directory& root() const { return root_; }
  [[nodiscard]] std::shared_ptr<Ledger> of(const Site& site);
  /// The same, and it stays in memory for as long as it exists, so that the times of its records hold still.
  [[nodiscard]] std::shared_ptr<Ledger> keep(const Site& site);
  /// For a copy of the collection under another root.
  [[nodiscard]] std::unique_ptr<LedgerFormat> format_in(const Directory& root, const Site& site) const {
    return make_format_(root, site);
  }

 private:
  const Directory& root_;
  Findings& findings_;
  Liveness liveness_;
  FormatMaker make_format_;
  Mutex mutex_;
  std::map<std::pair<Engine, std::string>, std::weak_ptr<Ledger>> in_use_ GUARDED_BY(mutex_);
  Sweeper in_use_sweeper_ GUARDED_BY(mutex_);
  std::map<std::shared_ptr<Ledger>, std::string> kept_ GUARDED_BY(mutex_);  // With their paths.
  Sweeper kept_sweeper_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
