#pragma once

#include "fusefs/tree/store_directory.h"

namespace storhfs {

void make_folder(const Caller& caller, StoreDirectory& parent, const std::string& name, mode_t mode);
/// Removes an empty plain directory or an empty collection.
void remove_folder(const Caller& caller, StoreDirectory& parent, const std::string& name);

}  // namespace storhfs
