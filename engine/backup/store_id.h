#pragma once

#include "engine/durable/durable_tree.h"

namespace storhfs {

// A store gets a random id at its first backup, by which a backup tells it from any other store.

/// Empty if it has none yet.
std::string find_store_id(const Directory& root);
std::string make_store_id(DurableTree& tree);
/// For a store that is now what a backup of `id` holds.
void adopt_store_id(DurableTree& tree, const std::string& id);

/// 128 bits, in hex.
std::string random_token();

}  // namespace storhfs
