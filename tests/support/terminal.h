#pragma once

#include <string>

namespace storhfs::test {

/// A script that runs `command` in a terminal, and types what the script `typist` prints. The typist's
/// `shows PATTERN` waits until the screen has had a match, and fails if the command ends without one.
/// Meanwhile it keeps typing `idle_key`. The screen is the output, and is also in $WORK/screen.
std::string in_terminal(const std::string& command, const std::string& typist,
                        const std::string& idle_key = "");

}  // namespace storhfs::test
