#include "engine/format/description.h"
#include "engine/format/detection.h"
#include "engine/format/record_data.h"
#include "engine/format/schema/schema.h"
#include "engine/util/path.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/record_edit.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/task_relay.h"
#include "fusefs/cli/usage_error.h"
#include "fusefs/holds/submission.h"

namespace storhfs {
namespace {

EditResult edit_new_record(const Arguments& arguments) {
  if (arguments.operands().size() > 1) throw UsageError("--new takes one PATH: the collection");
  LocateRequest request{{.effect = Effect::kChanges}};
  const std::string mount_point = add_paths(request, arguments.operands());
  const LocateRequest::Answer place = ask_daemon(mount_point, request);
  std::string directory = place.directory;
  const auto description_in = [&](std::string_view path) {
    return read_in_mount({mount_point, join_path(path, kDescriptionName)});
  };
  const auto own = description_in(directory);
  const auto text = own || !may_be_state(directory) ? own : description_in(parent_path(directory));
  if (!text || place.ids || place.is_in_snapshot)
    throw Error(EINVAL, arguments.operands()[0] + " is no collection that can take a new record");
  const Description description = Description::parse(*text);
  if (const auto states = layout_of(description.engine).states; own && !states.empty())
    directory = join_path(directory, states.front());
  const RecordId id = RecordId::generate(Os().wall_time());
  return edit_record({mount_point, join_path(directory, id.file_name())},
                     record_line(id, description.schema ? Schema(*description.schema).blank_data() : "{}"));
}

}  // namespace

int run_edit(const Arguments& arguments) {
  if (arguments.has("new")) return edit_new_record(arguments) == EditResult::kDone ? 0 : kExitFailure;
  std::vector<PathInMount> files;
  for (const std::string& operand : arguments.operands()) {
    const bool may_be_refused = !id_in_any_presentation(base_name(operand));
    if (const auto path = may_be_refused ? find_path_in_mount(operand) : std::nullopt;
        path && RefusedText::is_at(*path))
      files.push_back(*path);
  }
  if (!files.empty() && files.size() < arguments.operands().size())
    throw UsageError("give either refused saves or records");
  if (files.empty()) {
    ListRequest request{{.effect = Effect::kChanges}};
    const std::string mount_point = add_paths(request, arguments.operands());
    for (std::string& record : ask_daemon(mount_point, request))
      files.push_back({mount_point, std::move(record)});
  }
  if (files.empty()) throw Error(ENOENT, "there is no record to edit under " + arguments.operands()[0]);
  int status = 0;
  for (const PathInMount& file : files) {
    try {
      const EditResult result = RefusedText::is_at(file) ? edit_refused_text(RefusedText::at(file))
                                                         : edit_record(file, std::nullopt);
      if (result == EditResult::kAborted) return kExitFailure;
      if (result == EditResult::kGivenUp) status = kExitFailure;
    } catch (const Error& error) {
      complain(error.what());
      status = kExitFailure;
    }
  }
  return status;
}

}  // namespace storhfs
