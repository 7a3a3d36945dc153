#include <fmt/format.h>
#include "engine/json/encoding.h"
#include "engine/json/jsonc.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/input.h"
#include "fusefs/cli/store_operands.h"
#include "fusefs/cli/terminal_user.h"
#include "fusefs/save/write_options.h"

namespace storhfs {
namespace {

class ObjectCheck final : public JsonVisitor {
 public:
  explicit ObjectCheck(std::string_view text) : text_(text) {}

  void scalar(std::size_t depth, Scalar&& /*value*/, std::size_t offset) override {
    container(depth, false, offset);
  }
  void container(std::size_t depth, bool is_object, std::size_t offset) override {
    if (depth == 0 && !is_object)
      throw ContentError(TextPosition::of(text_, offset), "expected one JSON object: {…}");
  }

 private:
  std::string_view text_;
};

void put_object(const Caller& caller, CollectionWriter& writer, const RecordId& id, std::string data) {
  // Comments after the object go after the record.
  const std::size_t end = to_strict_json(data, Dialect::kNew).rfind('}') + 1;
  data.insert(end, 1, '}');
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
  StoreOperands store(arguments);
  Input input(arguments.operands().size() > 2 ? arguments.operands()[2] : "-");
  try {
    std::string data = to_plain_utf8(input.read_all(user, WriteOptions().max_record_size));
    ObjectCheck check(data);
    walk_jsonc(data, Dialect::kNew, check);
    const RecordId id = RecordId::generate(store.root().os().wall_time());
    put_object(user, *store.make_writer(), id, std::move(data));
    fmt::print("{}\n", id.text());
  } catch (const ContentError& error) {
    throw Error(error.code(), reason_with_file(input.name(), error));
  }
  return 0;
}

}  // namespace storhfs
