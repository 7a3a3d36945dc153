#pragma once

#include <string>

#include "engine/collection/mutation.h"
#include "fusefs/save/base_choice.h"

namespace storhfs {

/// What `errors` is to say of a save that may have replaced someone else's values; empty if it did not.
/// `directory` is the record's, in the mount.
std::string merge_note(const std::string& directory, const RecordId& id, const BaseChoice& base,
                       const Applied& applied);

}  // namespace storhfs
