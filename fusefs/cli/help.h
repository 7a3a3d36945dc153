#pragma once

#include <string>

#include "fusefs/cli/commands.h"

namespace storhfs {

std::string main_help();
std::string command_help(const Command& command);
std::string version_text();

}  // namespace storhfs
