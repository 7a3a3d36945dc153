#pragma once

#include "engine/format/engine_layout.h"
#include "engine/os/directory.h"

namespace storhfs {

/// How far an engine has got in a directory. A later value is a better claim to the directory.
enum class Usage : std::uint8_t {
  kUntouched,  ///< It was only opened, as storh's command line does with any engine that it is told.
  kEmptied,    ///< It was written to, and has no records now.
  kHasRecords,
};

/// Takes a bounded time. A ledger that is too long to replay in that time counts as having records.
Usage usage_of(const Directory& root, const Site& site);

/// The same without that doubt, in as much time as a replay takes.
bool has_records(const Directory& root, const Site& site);

/// Whether `path` is there with this type. A file in a directory that we may not enter is taken to be there.
bool holds(const Directory& root, const std::string& path, mode_t type);

}  // namespace storhfs
