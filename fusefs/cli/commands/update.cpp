#include <fmt/format.h>

#include "engine/bulk/update/update.h"
#include "engine/format/description.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/task_relay.h"

namespace storhfs {
namespace {

void print_update(const Arguments& arguments, const UpdateRequest::Summary& done, Printer& output) {
  const bool is_dry_run = arguments.has("dry-run");
  if (arguments.has("json")) {
    Report problems = Report::array();
    for (const auto& [directory, id, reason] : done.problems)
      problems.push_back({{"collection", shown_path(directory)}, {"id", id.text()}, {"reason", reason}});
    output.write(json_text({{"dry_run", is_dry_run},
                            {"records", done.records},
                            {"changed", done.changed},
                            {"unchanged", done.needless},
                            {"left_view", done.left_view},
                            {"refused", done.refused},
                            {"problems", problems},
                            {"op", done.operation ? Report(text_of(*done.operation)) : Report()}}) +
                 '\n');
    return;
  }
  if (!done.has_passed) return;
  std::string text =
      fmt::format("{} {}", is_dry_run ? "would update" : "updated", counted(done.changed, "record"));
  if (done.needless > 0) text += fmt::format(", {} needed no change", done.needless);
  if (done.left_view > 0) text += fmt::format(", {} had left the view", done.left_view);
  output.line(done.operation ? fmt::format("{}, as operation {}", text, text_of(*done.operation)) : text);
}

}  // namespace

int run_update(const Arguments& arguments) {
  UpdateRequest request{
      {.effect = writes_unless_dry_run(arguments)}, arguments.values("set"), arguments.values("unset")};
  try {
    std::ignore = FieldChanges::of(request.set, request.unset);
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  const std::string mount_point = add_paths(request, arguments.operands());
  return relay_task(mount_point, request, [&](const UpdateRequest::Answer& answer, Printer& output) {
    if (const auto* summary = std::get_if<UpdateRequest::Summary>(&answer))
      print_update(arguments, *summary, output);
    if (const auto* change = std::get_if<Foretold>(&answer); change != nullptr && !arguments.has("json"))
      output.line("would update " + change->path);
  });
}

int run_schema(const Arguments& arguments) {
  SchemaRequest request{{.effect = arguments.has("apply") ? Effect::kChanges : Effect::kReads}};
  const std::string mount_point = add_paths(request, arguments.operands());
  return relay_task(mount_point, request, [&](const SchemaRequest::Answer& answer, Printer& output) {
    if (!answer.collection) {
      output.write(answer.schema);
    } else if (arguments.has("json")) {
      output.write(json_text({{"collection", shown_path(*answer.collection)}, {"records", answer.records}}) +
                   '\n');
    } else {
      output.line(fmt::format("saved the schema of {} in {}", counted(answer.records, "record"),
                              join_path(*answer.collection, kDescriptionName)));
    }
  });
}

}  // namespace storhfs
