#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "fusefs/cli/arguments.h"
#include "fusefs/commands/services.h"

namespace storhfs {

/// One row of the table of commands.
struct Command {
  std::string_view name;
  /// The operands, and any flags that need a form of their own. synopsis() adds the other flags.
  std::string_view usage;
  std::string_view summary;
  std::size_t least_operands;
  std::size_t most_operands;
  std::vector<Arguments::Flag> flags;
  int (*run)(const Arguments& arguments);
  /// When it exits with 1, besides on any error.
  std::string_view fails_if;
  /// What it has the daemon do, and who may ask for that.
  std::vector<Service> services;
  /// The words after this many operands are for another program.
  std::size_t own_operands = SIZE_MAX;
};

std::vector<Command> command_table();
/// For the command line that mounts, which has no command.
std::vector<Arguments::Flag> mounting_flags();
/// Those of all rows.
std::vector<Service> all_services();

/// Runs a command line, without the program's name, and returns the exit status.
int run_command_line(std::span<const std::string> words);

int run_mount(const Arguments& arguments);
int run_demo(const Arguments& arguments);
int run_id(const Arguments& arguments);
int run_put(const Arguments& arguments);
int run_verify(const Arguments& arguments);
int run_reindex(const Arguments& arguments);
int run_repair(const Arguments& arguments);
int run_stats(const Arguments& arguments);
int run_export(const Arguments& arguments);
int run_import(const Arguments& arguments);
int run_status(const Arguments& arguments);
int run_unmount(const Arguments& arguments);
int run_edit(const Arguments& arguments);
int run_update(const Arguments& arguments);
int run_schema(const Arguments& arguments);
int run_history(const Arguments& arguments);
int run_undo(const Arguments& arguments);
int run_forget(const Arguments& arguments);
int run_watch(const Arguments& arguments);
int run_snapshot(const Arguments& arguments);
int run_backup(const Arguments& arguments);
int run_diff(const Arguments& arguments);
int run_restore(const Arguments& arguments);

}  // namespace storhfs
