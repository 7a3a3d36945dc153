#include <ctime>
#include <span>
#include <string>
#include <vector>

#include "fusefs/cli/commands.h"
#include "fusefs/cli/process_setup.h"
#include "fusefs/kernel/guard.h"

int main(int count, char** words) {
  const std::vector<std::string> line(words, std::next(words, count));
  if (line.size() == 1 && line[0] == storhfs::Guard::kProcessName) return storhfs::Guard::run();
  storhfs::ensure_standard_streams();
  ::tzset();  // Before there are threads, since they share the names of the time zone.
  return storhfs::run_command_line(std::span(line).subspan(line.empty() ? 0 : 1));
}
