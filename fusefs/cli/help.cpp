#include "fusefs/cli/help.h"

#include <fmt/format.h>

#include "fusefs/cli/mount_options.h"

namespace storhfs {
namespace {

constexpr std::string_view kExitStatusHelp =
    "\nExit status: 0 on success, 1 on failure, 2 for a mistake in the command line.\n";

std::string options_help() {
  constexpr std::size_t kWidth = 90;
  std::string described;
  std::string usual = "  Also the usual mount flags:";
  for (const MountOption& option : mount_option_table()) {
    const std::string spelling =
        fmt::format("{}{}{}", option.name, option.value.empty() ? "" : "=", option.value);
    if (!option.help.empty()) {
      described += fmt::format("  -o {:<24}{}\n", spelling, option.help);
    } else {
      if (usual.size() - (usual.rfind('\n') + 1) + spelling.size() > kWidth) usual += "\n ";
      usual += ' ' + spelling;
    }
  }
  return described + usual + '\n';
}

}  // namespace

std::string main_help() {
  std::string help =
      "usage: storhfs ROOT MOUNTPOINT [-f] [-d] [-s] [-o option,...]\n"
      "\n"
      "Shows each collection of the storh store at ROOT as one directory of records.\n"
      "Unmount with: storhfs unmount MOUNTPOINT\n"
      "\n"
      "  -f, --foreground           stay in the foreground\n"
      "  -d, --debug                the same, and log every request\n"
      "  -s, --single-threaded      answer one request at a time\n"
      "  -h, --help                 print this help\n"
      "  -V, --version              print the version\n"
      "\n"
      "Options, with their defaults:\n";
  help += options_help() + "\nCommands, each with --help:\n";
  for (const Command& command : command_table()) {
    help += fmt::format("  storhfs {} {}\n      {}\n", command.name, command.synopsis, command.summary);
  }
  return help += kExitStatusHelp;
}

std::string command_help(const Command& command) {
  std::string help = fmt::format("usage: storhfs {} {}\n\n{}\n{}", command.name, command.synopsis,
                                 command.summary, command.flags.empty() ? "" : "\n");
  for (const Arguments::Flag& flag : command.flags) {
    const std::string letter = flag.letter == '\0' ? "" : fmt::format("-{}, ", flag.letter);
    help += fmt::format("  {:<16}{}\n",
                        fmt::format("{}--{} {}", letter, flag.name, flag.takes_value ? flag.value_name : ""),
                        flag.help);
  }
  help += kExitStatusHelp;
  return command.fails_if.empty() ? help : help + fmt::format("It is also 1 if {}.\n", command.fails_if);
}

std::string version_text() {
  return fmt::format("storhfs {}\nFUSE library version {}\n", STORHFS_VERSION, Session::library_version());
}

}  // namespace storhfs
