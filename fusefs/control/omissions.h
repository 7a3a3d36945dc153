#pragma once

#include "engine/store/store.h"

namespace storhfs {

/// A line for each. Where the caller may not list the directory, the line says only that something is left
/// out.
std::vector<std::string> omission_lines(const Caller& caller, const Store& store,
                                        const std::vector<Omission>& omissions);

}  // namespace storhfs
