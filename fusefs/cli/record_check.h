#pragma once

#include "engine/collection/reports.h"
#include "fusefs/cli/store_operands.h"

namespace storhfs {

// Neither takes a lock, since each record is judged by itself.

/// A line for each record of the collection that breaks its schema. It leaves corrupt records to the engine's
/// check.
std::vector<std::string> schema_problems(const Caller& caller, const StoreOperands& operands,
                                         const Site& collection);

/// For a record or a view: whether each can be read, and satisfies the schema.
Verdict verify_records(const Caller& caller, const StoreOperands& operands, const Site& site);

}  // namespace storhfs
