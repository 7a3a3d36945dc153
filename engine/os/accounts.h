#pragma once

#include "engine/os/caller.h"

namespace storhfs {

/// The groups that the system's accounts give a user, the primary one first. Empty if they have no account.
Groups groups_of_account(uid_t user);
/// Their number if they have no account.
std::string name_of_user(uid_t user);
/// By name or by number.
std::optional<uid_t> user_named(const std::string& name);
/// Whether this process may give that group to a file of its own.
bool may_give_group(gid_t group);

}  // namespace storhfs
