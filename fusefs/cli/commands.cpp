#include "fusefs/cli/commands.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/base/text.h"
#include "fusefs/cli/help.h"
#include "fusefs/cli/usage_error.h"

namespace storhfs {
namespace {

int run_subcommand(const Command& command, std::span<const std::string> words) {
  const Arguments arguments(words, command.flags);
  if (arguments.has("help")) {
    fmt::print("{}", command_help(command));
    return 0;
  }
  const std::size_t operands = arguments.operands().size();
  if (operands < command.least_operands || operands > command.most_operands) {
    throw UsageError(fmt::format("too {} arguments; usage: storhfs {} {}",
                                 operands < command.least_operands ? "few" : "many", command.name,
                                 command.synopsis));
  }
  return command.run(arguments);
}

int dispatch_words(std::span<const std::string> words) {
  for (const Command& command : command_table()) {
    if (!words.empty() && words[0] == command.name) return run_subcommand(command, words.subspan(1));
  }
  const Arguments arguments(words, {{'f', "foreground"},
                                    {'d', "debug"},
                                    {'s', "single-threaded"},
                                    {'o', "options", true},
                                    {'V', "version"}});
  if (!arguments.has("help") && !arguments.has("version")) return run_mount(arguments);
  fmt::print("{}", arguments.has("help") ? main_help() : version_text());
  return 0;
}

}  // namespace

std::vector<Command> command_table() {
  return {
      {"demo",
       "DIR [--records N]",
       "Make a small store to try the mount on, with N pages (200).",
       1,
       1,
       {{'\0', "records", true}},
       run_demo},
      {"id", "", "Print a new UUIDv7, for a record's name.", 0, 0, {}, run_id},
      {"put",
       "ROOT COLLECTION [FILE]",
       "Store one JSON object, from FILE or standard input, as a new record, and print its id.",
       2,
       3,
       {},
       run_put},
      {"verify",
       "ROOT [COLLECTION]",
       "Check that every record can be read and that the indexes agree. Fails if not.",
       1,
       2,
       {},
       run_verify},
      {"reindex",
       "ROOT COLLECTION",
       "Build a collection's indexes anew from its records.",
       2,
       2,
       {},
       run_reindex},
  };
}

int run_command_line(std::span<const std::string> words) {
  try {
    const int status = dispatch_words(words);
    if (std::fflush(stdout) != 0) throw Error::from_os(errno, "write to", "standard output");
    return status;
  } catch (const std::exception& error) {
    fmt::print(stderr, "storhfs: {}\n", printable(error.what()));
    return dynamic_cast<const UsageError*>(&error) != nullptr ? kExitUsage : kExitFailure;
  }
}

}  // namespace storhfs
