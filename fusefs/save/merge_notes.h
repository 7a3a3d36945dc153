#pragma once

#include <string>

#include "engine/collection/mutation.h"
#include "fusefs/save/base_choice.h"

namespace storhfs {

/// What `errors` is to say of a save in which someone's values may have given way; empty if none did.
/// `directory` is the record's, in the mount.
std::string merge_note(const std::string& directory, const RecordId& id, const BaseChoice& base,
                       const Outcome& outcome);

}  // namespace storhfs
