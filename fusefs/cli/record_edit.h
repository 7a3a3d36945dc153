#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/refused_text.h"

namespace storhfs {

enum class EditResult : std::uint8_t {
  kDone,
  kGivenUp,
  kAborted,  ///< The user wants no more records either.
};

/// Has the user edit one record until it is saved, or they give up. With `new_text` the record is a new one.
EditResult edit_record(const PathInMount& record, const std::optional<std::string>& new_text);

/// The same, starting from a text that was refused.
EditResult edit_refused_text(RefusedText refused);

/// Empty if there is no such file.
std::optional<std::string> read_in_mount(const PathInMount& file);

}  // namespace storhfs
