#pragma once

#include "tests/support/outside_writer.h"

namespace storhfs::test {

/// Reads the records `reads` times in all, on two threads, while someone replaces them with
/// versioned_record()s. Returns what went wrong: errors, torn reads, sizes that fstat did not give.
Names racing_reads(const fs::path& directory, const std::vector<RecordId>& ids, std::size_t reads);

}  // namespace storhfs::test
