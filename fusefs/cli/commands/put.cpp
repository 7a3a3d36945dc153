#include <fmt/format.h>
#include "engine/json/encoding.h"
#include "engine/json/json_tree.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/input.h"
#include "fusefs/cli/store_operands.h"
#include "fusefs/cli/terminal_user.h"
#include "fusefs/save/write_options.h"

namespace storhfs {
namespace {

/// Returns where the object is in `text`.
TextSpan require_object(std::string_view text) {
  const JsonTree tree = JsonTree::up_to_error(text, Dialect::kNew, 0);
  const JsonValue root = tree.root();
  if (!root.is_object() && root.kind() != JsonKind::kMissing)
    throw ContentError(TextPosition::of(text, root.span().begin), "expected one JSON object: {…}");
  tree.require_no_error();
  return root.span();
}

void put_object(const Caller& caller, CollectionWriter& writer, const RecordId& id, std::string data,
                TextSpan object) {
  // Comments after the object go after the record.
  data.insert(object.end, 1, '}');
  data.resize(data.find_last_not_of(" \t\r\n") + 1);
  const std::string start = fmt::format(R"({{"id":"{}","data":)", id.text());
  try {
    commit_one(writer, caller, {id, Put{start + data + '\n'}});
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
    const TextSpan object = require_object(data);
    const RecordId id = RecordId::generate(store.root().os().wall_time());
    Destination destination = store.destination();
    put_object(user, destination.writer_for(user, id, Destination::IdOrigin::kNew), id, std::move(data),
               object);
    fmt::print("{}\n", id.text());
  } catch (const ContentError& error) {
    throw Error(error.code(), reason_with_file(input.name(), error));
  }
  return 0;
}

}  // namespace storhfs
