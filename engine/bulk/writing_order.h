#pragma once

#include <span>
#include <vector>

#include "engine/collection/unique_claim.h"

namespace storhfs {

/// A record that is to be written, and those that now have a unique value that it needs.
struct Claimant {
  RecordId id;
  std::vector<RecordId> holders;
};

/// Returns the numbers of all `claimants` in groups, in an order in which they can be written. Those of one
/// group wait for each other, and so need one commit. A holder that is no claimant is left out of account.
std::vector<std::vector<std::size_t>> groups_in_writing_order(std::span<const Claimant> claimants);

}  // namespace storhfs
