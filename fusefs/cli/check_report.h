#pragma once

#include "engine/collection/reports.h"
#include "engine/format/engine_layout.h"
#include "fusefs/cli/report.h"

namespace storhfs {

// What `verify` says, of a store and of a backup alike.

/// Of one collection. It prints the lines, and returns the same for --json.
Report report_of(const Reporter& reporter, const std::string& path, Engine engine, const CheckReport& report);
/// Returns the exit status. `problems` are those that belong to no one collection.
int conclude(const Reporter& reporter, const Report& collections, const Report& left_out,
             const std::vector<std::string>& problems);
std::string nothing_to_check(const Arguments& arguments);

}  // namespace storhfs
