#include <fmt/format.h>

#include "engine/json/encoding.h"
#include "engine/json/json_tree.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/input.h"
#include "fusefs/cli/other_formats.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/store_operands.h"
#include "fusefs/cli/terminal_user.h"
#include "fusefs/save/write_options.h"

namespace storhfs {
namespace {

/// Returns where the object or array is in `text`.
TextSpan require_data(std::string_view text) {
  const JsonTree tree = JsonTree::up_to_error(text, Dialect::kNew, 0);
  const JsonValue root = tree.root();
  if (!root.is_container() && root.kind() != JsonKind::kMissing)
    throw ContentError(TextPosition::of(text, root.span().begin), "expected one JSON object or array: {…}");
  tree.require_no_error();
  return root.span();
}

/// Whether the object is a record's own file, or a line of an export.
bool is_whole_record(std::string_view text) {
  const JsonTree tree(text, Dialect::kNew, 1);
  const auto id = tree.root().find("id");
  const auto data = tree.root().find("data");
  return id && RecordId::parse(id->string().value_or("")) && data && data->is_container();
}

void put_data(const Caller& caller, CollectionWriter& writer, const RecordId& id, std::string data,
              TextSpan object) {
  // Comments after the object go after the record.
  data.insert(object.end, 1, '}');
  data.resize(data.find_last_not_of(" \t\r\n") + 1);
  const std::string start = fmt::format(R"({{"id":"{}","data":)", id.text());
  try {
    const Mutation mutation{id, Put{start + data + '\n'}};
    const Outcome outcome = writer.commit(caller, std::span(&mutation, 1)).front();
    require_success(outcome);
    if (const std::string warning = warning_of(outcome); !warning.empty()) complain("warning: " + warning);
  } catch (const ContentError& error) {
    TextPosition position = error.position();
    if (position.line == 1) position.column -= std::min(position.column - 1, start.size());
    throw ContentError(position, error.problem());
  }
}

}  // namespace

int run_put(const Arguments& arguments) {
  const TerminalUser user;
  StoreOperands store(arguments, StoreOperands::Use::kAdds);
  store.workspace().history().name_own_operation("storhfs put");
  Input input(store.file());
  try {
    std::string data = to_plain_utf8(input.read_all(user, WriteOptions().max_record_size));
    refuse_other_formats(input.name(), data);
    const TextSpan object = require_data(data);
    const bool is_record = is_whole_record(data);
    const RecordId id = RecordId::generate(store.root().os().wall_time());
    Destination destination = store.destination();
    put_data(user,
             *destination.target()
                  .writer(destination.directory_for(user, id, Destination::IdOrigin::kNew))
                  .current(),
             id, std::move(data), object);
    if (is_record)
      complain(
          fmt::format("warning: {} is a whole record, and is now nested in the data of a new one; storhfs "
                      "import stores it under its own id",
                      input.name()));
    fmt::print("{}\n", id.text());
  } catch (const ContentError& error) {
    throw Error(error.code(), reason_with_file(input.name(), error));
  }
  return 0;
}

}  // namespace storhfs
