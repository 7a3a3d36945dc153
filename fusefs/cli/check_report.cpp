#include "fusefs/cli/check_report.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/commands.h"

namespace storhfs {

Report report_of(const Reporter& reporter, const std::string& path, Engine engine,
                 const CheckReport& report) {
  for (const std::string& problem : report.problems) reporter.line(problem);
  const std::size_t problems = report.problems.size();
  reporter.line(fmt::format("{}: {}, {}", shown_path(path),
                            problems == 0 ? "ok" : counted(problems, "problem"),
                            counted(report.records, "record")));
  return {{"name", shown_path(path)},
          {"engine", layout_of(engine).name},
          {"ok", problems == 0},
          {"records", report.records},
          {"problems", report.problems}};
}

int conclude(const Reporter& reporter, const Report& collections, const Report& left_out,
             const std::vector<std::string>& problems) {
  for (const std::string& problem : problems) reporter.line(problem);
  const bool sound = left_out.empty() && problems.empty() &&
                     std::ranges::all_of(collections, [](const Report& each) { return each["ok"] == true; });
  reporter.finish(
      {{"ok", sound}, {"collections", collections}, {"left_out", left_out}, {"problems", problems}});
  return sound ? 0 : kExitFailure;
}

std::string nothing_to_check(const Arguments& arguments) {
  return arguments.operands()[0] + " has no collections, so nothing was checked";
}

}  // namespace storhfs
