#pragma once

#include "engine/os/caller.h"

namespace storhfs {

/// The groups that the system's accounts give a user, the primary one first. Empty if they have no account.
Groups groups_of_account(uid_t user);

}  // namespace storhfs
