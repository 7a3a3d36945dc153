#include "fusefs/cli/help.h"

#include <fmt/format.h>
#include <algorithm>

namespace storhfs {
namespace {

constexpr std::string_view kExitStatusHelp =
    "\nExit status: 0 on success, 1 on failure, 2 for a mistake in the command line.\n";

std::string options_help() {
  constexpr std::size_t kWidth = 90;
  std::string described;
  std::string usual = "  Also the usual mount flags:";
  for (const MountOption& option : mount_option_table()) {
    const std::string spelling = spelling_of(option);
    if (!option.help.empty()) {
      described += fmt::format("  -o {:<24}{}\n", spelling, option.help);
    } else {
      if (usual.size() - (usual.rfind('\n') + 1) + spelling.size() > kWidth) usual += "\n ";
      usual += ' ' + spelling;
    }
  }
  return described + usual + '\n';
}

std::string long_form(const Arguments::Flag& flag) {
  return flag.takes_value ? fmt::format("--{} {}", flag.name, flag.value_name)
                          : fmt::format("--{}", flag.name);
}

std::string flags_help(const std::vector<Arguments::Flag>& flags, std::size_t width) {
  std::string help;
  for (const Arguments::Flag& flag : flags) width = std::max(width, spelling_of(flag).size() + 2);
  for (const Arguments::Flag& flag : flags)
    help += fmt::format("  {:<{}}{}\n", spelling_of(flag), width, flag.help);
  return help;
}

std::string flag_completions(std::string_view place, std::vector<Arguments::Flag> flags) {
  flags.push_back(Arguments::kHelp);
  std::string text;
  for (const Arguments::Flag& flag : flags) {
    const std::string rest =
        fmt::format("{}:{}:{}", flag.takes_value ? flag.value_name : "", flag.choices, flag.help);
    if (flag.letter != '\0') text += fmt::format("{}:-{}:{}\n", place, flag.letter, rest);
    text += fmt::format("{}:--{}:{}\n", place, flag.name, rest);
  }
  return text;
}

}  // namespace

std::string spelling_of(const Arguments::Flag& flag) {
  return flag.letter == '\0' ? long_form(flag) : fmt::format("-{}, {}", flag.letter, long_form(flag));
}

std::string spelling_of(const MountOption& option) {
  return fmt::format("{}{}{}", option.name, option.value.empty() ? "" : "=", option.value);
}

std::string synopsis(const Command& command) {
  std::string text =
      fmt::format("storhfs {}{}{}", command.name, command.usage.empty() ? "" : " ", command.usage);
  for (const Arguments::Flag& flag : command.flags) {
    if (command.usage.find(fmt::format("--{} ", flag.name)) == std::string_view::npos)
      text += fmt::format(" [{}]", long_form(flag));
  }
  return text;
}

std::string main_help() {
  std::string help =
      "usage: storhfs ROOT MOUNTPOINT [-f] [-d] [-s] [-o option,...]\n"
      "\n"
      "Shows each collection of the storh store at ROOT as one directory of records.\n"
      "Unmount with: storhfs unmount MOUNTPOINT\n"
      "\n";
  help += flags_help(mounting_flags(), 27) + flags_help({Arguments::kHelp}, 27);
  help += "\nOptions, with their defaults:\n";
  help += options_help() + "\nCommands, each with --help:\n";
  for (const Command& command : command_table()) {
    help += fmt::format("  {}\n      {}\n", synopsis(command), command.summary);
  }
  return help += kExitStatusHelp;
}

std::string command_help(const Command& command) {
  std::string help =
      fmt::format("usage: {}\n\n{}\n{}{}{}", synopsis(command), command.summary,
                  command.flags.empty() ? "" : "\n", flags_help(command.flags, 16), kExitStatusHelp);
  if (!command.fails_if.empty()) help += fmt::format("It is also 1 if {}.\n", command.fails_if);
  return help;
}

std::string version_text() {
  return fmt::format("storhfs {}\nFUSE library version {}\n", STORHFS_VERSION, Session::library_version());
}

std::string completions_text() {
  std::string text = flag_completions("mount", mounting_flags());
  for (const MountOption& option : mount_option_table())
    text += fmt::format("option:{}:{}:{}:{}\n", option.name, option.value, option.choices, option.help);
  for (const Command& command : command_table()) {
    text += fmt::format("command:{}:::{}\n", command.name, command.summary);
    text += flag_completions(command.name, command.flags);
  }
  return text;
}

}  // namespace storhfs
