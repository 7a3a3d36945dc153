#include <fmt/format.h>

#include "engine/format/record_id.h"
#include "engine/json/encoding.h"
#include "engine/json/json_tree.h"
#include "engine/os/os.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/input.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/store_operands.h"
#include "fusefs/cli/task_relay.h"
#include "fusefs/commands/services.h"

namespace storhfs {
namespace {

/// Runs `put` or `import`: in the daemon for a PATH in a mount, and otherwise here.
template <typename Request>
class Adding : Pinned {
 public:
  explicit Adding(const Arguments& arguments) {
    const std::vector<std::string>& operands = arguments.operands();
    request.effect = Effect::kWrites;
    if (const auto engine = engine_asked_for(arguments)) request.engine = layout_of(*engine).name;
    if (operands.size() <= 2 && is_path_in_mount(operands[0])) {
      mount_point_ = add_paths(request, std::span(operands).first(1));
      input_ = std::make_unique<Input>(operands.size() > 1 ? operands[1] : "-");
    } else {
      const StoreOperands& store = store_.emplace(arguments, StoreOperands::Use::kAdds);
      request.operands.push_back({store.name(), store.path()});
      input_ = std::make_unique<Input>(store.file());
    }
    request.file = input().name();
  }

  [[nodiscard]] Input& input() { return *input_; }

  template <typename Take>
  int run(const Take& take, const InputSource& source = {}) {
    if (!store_) return relay_task(mount_point_, request, take, source);
    Workspace& workspace = store_->workspace();
    return run_task_here(
        Request::kName,
        [&](const Caller&, TaskOutput& output) { return start_task(workspace, output, request); },
        unpacking<Request>(take), source);
  }

  Request request;

 private:
  std::string mount_point_;
  std::optional<StoreOperands> store_;
  std::unique_ptr<Input> input_;
};

/// Whether the object is a record's own file, or a line of an export.
bool is_whole_record(std::string_view text) {
  const JsonTree tree(text, Dialect::kNew, 1);
  const auto id = tree.root().find("id");
  const auto data = tree.root().find("data");
  return id && RecordId::parse(id->string().value_or("")) && data && data->is_container();
}

void print_import(const Arguments& arguments, const ImportRequest::Answer& done, Printer& output) {
  if (arguments.has("json")) {
    const Report report = {
        {"stored", done.stored},     {"replaced", done.replaced},
        {"skipped", done.skipped},   {"last_line", done.last_line},
        {"in_doubt", done.in_doubt}, {"error", done.error ? Report(*done.error) : Report()}};
    output.write(json_text(report, 2) + '\n');
  }
  const std::string stored =
      fmt::format("stored {}{}{}", counted(done.stored, "record"),
                  done.replaced > 0 ? fmt::format(" ({} replaced)", done.replaced) : "",
                  done.skipped > 0 ? fmt::format(", and skipped {}", done.skipped) : "");
  if (!done.error) {
    if (!arguments.has("json")) output.line(fmt::format("{}: {}", shown_path(done.directory), stored));
    return;
  }
  const std::string rest =
      done.in_doubt > 0 ? fmt::format("up to {} after that may be stored too", counted(done.in_doubt, "row"))
                        : "nothing after that is stored";
  output.complain(fmt::format("{}; {}", *done.error,
                              done.stored == 0 && done.in_doubt == 0
                                  ? "nothing is stored"
                                  : fmt::format("{}, up to line {}; {}", stored, done.last_line, rest)));
}

}  // namespace

int run_import(const Arguments& arguments) {
  Adding<ImportRequest> adding(arguments);
  Input& input = adding.input();
  std::optional<std::string> unreadable;
  const auto send_text = [&](const Caller& user,
                             FunctionRef<void(std::string_view)> send) -> std::optional<std::string> {
    Input::Piece piece;
    try {
      piece = input.read_text(user);
    } catch (const ContentError& error) {
      return unreadable = reason_with_file(input.name(), error);
    } catch (const Error& error) {
      if (error.code() == EINTR) throw;
      return unreadable = error.what();
    }
    send(piece.text);
    user.progress("importing", input.position(), input.size());
    return piece.is_last ? std::optional(piece.problem) : std::nullopt;
  };
  const auto print = [&](ImportRequest::Answer done, Printer& output) {
    if (unreadable && done.error && done.error->ends_with(*unreadable)) done.error = unreadable;
    print_import(arguments, done, output);
  };
  return adding.run(print, send_text);
}

int run_put(const Arguments& arguments) {
  Adding<PutRequest> adding(arguments);
  Input& input = adding.input();
  std::string& data = adding.request.data;
  try {
    data = to_plain_utf8(input.read_all(Caller(), WriteOptions().max_record_size));
    refuse_other_formats(input.name(), data);
  } catch (const ContentError& error) {
    throw Error(error.code(), reason_with_file(input.name(), error));
  }
  return adding.run([&](const RecordId& id, Printer& output) {
    if (is_whole_record(data))
      output.complain(
          fmt::format("warning: {} is a whole record, and is now nested in the data of a new one; storhfs "
                      "import stores it under its own id",
                      input.name()));
    output.line(id.text());
  });
}

int run_id(const Arguments& /*arguments*/) {
  fmt::print("{}\n", RecordId::generate(Os().wall_time()).text());
  return 0;
}

}  // namespace storhfs
