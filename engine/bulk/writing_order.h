#pragma once

#include <cstddef>
#include <vector>

namespace storhfs {

/// `waits_for` has, for each record, the records that must give up a unique value before it can be written.
/// Returns all records in groups, in an order in which they can be written. Those of one group wait for each
/// other, and so need one commit.
std::vector<std::vector<std::size_t>> groups_in_writing_order(
    const std::vector<std::vector<std::size_t>>& waits_for);

}  // namespace storhfs
