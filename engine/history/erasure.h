#pragma once

#include "engine/history/history.h"

namespace storhfs {

/// Writes a chapter anew without the entries that `must_go` selects, and returns how many changes those were.
/// Whatever else could hold their bytes goes too: damaged parts, and entries whose changes never happened.
/// May throw LockBusy.
std::uint64_t erase_from_chapter(const Caller& caller, History& history, const std::string& path,
                                 FunctionRef<bool(const HistoryEntry&)> must_go);

}  // namespace storhfs
