#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <map>

#include "fusefs/cli/help.h"
#include "tests/support/files.h"

namespace storhfs::test {
namespace {

/// The text of each generated block of a page, by the block's name.
using GeneratedBlocks = std::map<std::string, std::string>;

std::string with_backslash_before(char special, std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == special) escaped += '\\';
    escaped += letter;
  }
  return escaped;
}

std::vector<Arguments::Flag> mounting_flags_and_help() {
  std::vector<Arguments::Flag> flags = mounting_flags();
  flags.push_back(Arguments::kHelp);
  return flags;
}

GeneratedBlocks reference_blocks() {
  const auto cell = [](std::string_view text) { return with_backslash_before('|', text); };
  std::string flags = "\n| Flag | |\n|---|---|\n";
  for (const Arguments::Flag& flag : mounting_flags_and_help())
    flags += fmt::format("| `{}` | {} |\n", spelling_of(flag), cell(flag.help));

  std::string options = "\n| Option | Default | |\n|---|---|---|\n";
  for (const MountOption& option : mount_option_table()) {
    std::string_view help = option.help;
    std::string_view usual = "off";
    if (help.ends_with(')')) {
      const std::size_t bracket = help.rfind(" (");
      usual = help.substr(bracket + 2, help.size() - bracket - 3);
      help = help.substr(0, bracket);
    }
    if (!help.empty()) options += fmt::format("| `{}` | {} | {} |\n", spelling_of(option), usual, cell(help));
  }

  std::string commands = "\n| Command | | Also exits 1 if |\n|---|---|---|\n";
  for (const Command& command : command_table()) {
    commands += fmt::format("| `{}` | {}", cell(synopsis(command)), cell(command.summary));
    for (const Arguments::Flag& flag : command.flags)
      commands += fmt::format("<br>`{}`: {}", spelling_of(flag), cell(flag.help));
    commands += fmt::format(" | {} |\n", cell(command.fails_if));
  }
  return {{"flags", flags + '\n'}, {"options", options + '\n'}, {"commands", commands + '\n'}};
}

std::string roff_text(std::string_view plain) {
  constexpr std::string_view kEllipsis = "…";
  std::string text = with_backslash_before('-', plain);
  for (std::size_t at = 0; (at = text.find(kEllipsis)) != std::string::npos;)
    text.replace(at, kEllipsis.size(), "...");
  return text;
}

std::string roff_item(std::string_view title, std::string_view text) {
  return fmt::format(".TP\n.B {}\n{}\n", roff_text(title), roff_text(text));
}

std::string roff_flags(const std::vector<Arguments::Flag>& flags) {
  std::string items;
  for (const Arguments::Flag& flag : flags) items += roff_item(spelling_of(flag), flag.help);
  return items;
}

GeneratedBlocks man_page_blocks() {
  std::string options;
  std::string usual =
      ".PP\nThe usual mount flags are accepted too, but a mount never honours setuid bits or devices:\n";
  for (const MountOption& option : mount_option_table()) {
    if (option.help.empty()) {
      usual += fmt::format(".BR {} ,\n", spelling_of(option));
    } else {
      options += roff_item(spelling_of(option), option.help);
    }
  }
  std::string commands;
  for (const Command& command : command_table()) {
    commands += roff_item(synopsis(command), command.summary);
    if (!command.fails_if.empty())
      commands += fmt::format("It also exits with 1 if {}.\n", roff_text(command.fails_if));
    if (!command.flags.empty()) commands += ".RS\n" + roff_flags(command.flags) + ".RE\n";
  }
  return {
      {"flags", roff_flags(mounting_flags_and_help())}, {"options", options + usual}, {"commands", commands}};
}

/// A block is the lines between "begin generated NAME" and "end generated NAME".
void expect_blocks_in(const std::string& file, const GeneratedBlocks& blocks) {
  const std::string page = read_file(source_dir() / file);
  std::string wanted = page;
  for (const auto& [name, text] : blocks) {
    const std::size_t begin = wanted.find("begin generated " + name);
    const std::size_t end = wanted.find("end generated " + name, begin);
    ASSERT_NE(end, std::string::npos) << file << " has no block " << name;
    const std::size_t first = wanted.find('\n', begin) + 1;
    wanted.replace(first, wanted.rfind('\n', end) + 1 - first, text);
  }
  if (wanted != page && ::secure_getenv("STORHFS_UPDATE_DOCS") != nullptr)
    write_file(source_dir() / file, wanted);
  EXPECT_TRUE(read_file(source_dir() / file) == wanted)
      << file << " differs from the tables in fusefs/cli. Change only the tables, build, and run: "
      << "STORHFS_UPDATE_DOCS=1 ctest --test-dir build -R GeneratedDocs";
}

TEST(GeneratedDocs, TheReferenceComesFromTheTables) {
  expect_blocks_in("docs/reference.md", reference_blocks());
}

TEST(GeneratedDocs, TheManPageComesFromTheTables) { expect_blocks_in("docs/storhfs.1", man_page_blocks()); }

}  // namespace
}  // namespace storhfs::test
