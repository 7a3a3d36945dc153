#pragma once

#include <string>

#include "fusefs/cli/commands.h"
#include "fusefs/cli/mount_options.h"

namespace storhfs {

/// As in "-z, --lazy" or "--since TIME".
std::string spelling_of(const Arguments::Flag& flag);
/// As in "ro" or "watch=MODE".
std::string spelling_of(const MountOption& option);
std::string synopsis(const Command& command);

std::string main_help();
std::string command_help(const Command& command);
std::string version_text();
/// What the shells' completion scripts read: a line "PLACE:WORD:VALUE:CHOICES:HELP" for each word. PLACE is
/// "command" for a command's name, "option" for a mount option, and for a flag its command or "mount". VALUE
/// is empty if the word takes none.
std::string completions_text();

}  // namespace storhfs
