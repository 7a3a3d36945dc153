#include <fmt/format.h>

#include "engine/bulk/import/importer.h"
#include "engine/collection/discreet_reason.h"
#include "engine/format/detection.h"
#include "engine/format/partitions.h"
#include "engine/json/json_tree.h"
#include "engine/os/access.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/commands/limits.h"
#include "fusefs/commands/mounted_target.h"
#include "fusefs/commands/named_records.h"

namespace storhfs {
namespace {

/// What `import` and `put` share.
class AddTask : public Task {
 protected:
  AddTask(std::unique_ptr<BulkTarget> target, uid_t user, std::string_view command, TaskOutput& output,
          const AddRequest& request)
      : Task(output),
        target_(std::move(target)),
        file_(request.file),
        destination_(
            *target_, request.operand().path, request.engine ? engine_named(*request.engine) : std::nullopt,
            Operation::start(target_->root().os().wall_time(), user, fmt::format("storhfs {}", command)),
            [&output](const Site& made) {
              output.complain(fmt::format("made the {} collection {}", layout_of(made.engine).name,
                                          shown_path(made.collection)));
            }) {}

  [[nodiscard]] Destination& destination() { return destination_; }
  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] std::string reason_of(const Caller& caller, const Error& error) const {
    if (dynamic_cast<const ContentError*>(&error) == nullptr)
      return reason_for(caller, target_->root(), error);
    return RestoreProblem::of(caller, target_->root(), file_, error).text();
  }

 private:
  std::unique_ptr<BulkTarget> target_;
  std::string file_;
  Destination destination_;
};

class ImportTask final : public AddTask {
 public:
  ImportTask(std::unique_ptr<BulkTarget> target, uid_t user, TaskOutput& output, const ImportRequest& request)
      : AddTask(std::move(target), user, ImportRequest::kName, output, request),
        importer_(destination(),
                  {std::bind_front(&ImportTask::warn, this), std::bind_front(&ImportTask::skip, this)}) {}

  [[nodiscard]] bool wants_input() const override { return importer_.wants_text(); }
  void add_input(std::string_view bytes) override { importer_.add_text(bytes); }
  void end_input(const std::string& problem) override { importer_.end_text(problem); }
  [[nodiscard]] Resources footprint() const override { return {.memory = importer_.bytes()}; }

  Progress step(const Caller& caller) override {
    try {
      importer_.step(caller);
      if (!importer_.is_done()) return Progress::kGoesOn;
      report(std::nullopt);
    } catch (const Error& error) {
      if (error.code() == EINTR) throw;
      report(reason_of(caller, error));
    }
    return Progress::kDone;
  }

  void stop() override { report("interrupted"); }

 private:
  void warn(std::uint64_t line, const std::string& warning) {
    if (++warnings_ <= task_limits::kMostWarnings)
      output().complain(fmt::format("warning: {}:{}: {}", file(), line, warning));
  }

  void skip(std::uint64_t line, const RecordId& id) {
    ++skipped_;
    output().fail(
        fmt::format("{}:{}: not stored, since someone has written or removed {} after the import began",
                    file(), line, id.text()));
  }

  void report(std::optional<std::string> error) {
    if (warnings_ > task_limits::kMostWarnings)
      output().complain(
          fmt::format("warning: the same goes for {} more", warnings_ - task_limits::kMostWarnings));
    if (error) output().fail();
    const Importer::Counts& counts = importer_.counts();
    output().answer<ImportRequest>({destination().site().path(), counts.stored, counts.replaced, skipped_,
                                    counts.last_line, counts.in_doubt, std::move(error)});
  }

  Importer importer_;
  std::uint64_t warnings_ = 0;
  std::uint64_t skipped_ = 0;
};

/// Returns where the object or array is in `text`.
TextSpan require_data(std::string_view text) {
  const JsonTree tree = JsonTree::up_to_error(text, Dialect::kNew, 0);
  const JsonValue root = tree.root();
  if (!root.is_container() && root.kind() != JsonKind::kMissing)
    throw ContentError(TextPosition::of(text, root.span().begin), "expected one JSON object or array: {…}");
  tree.require_no_error();
  return root.span();
}

class PutTask final : public AddTask {
 public:
  PutTask(std::unique_ptr<BulkTarget> target, uid_t user, TaskOutput& output, const PutRequest& request)
      : AddTask(std::move(target), user, PutRequest::kName, output, request),
        id_(RecordId::generate(destination().target().root().os().wall_time())),
        start_(fmt::format(R"({{"id":"{}","data":)", id_.text())),
        data_(request.data) {}

  Progress step(const Caller& caller) override {
    try {
      const BulkWriter::Outcomes outcomes = batch_for(caller).commit(caller);
      if (outcomes.empty()) return Progress::kGoesOn;
      with_positions_in_data([&] { require_done(outcomes.front().outcome); });
      if (const std::string warning = warning_of(outcomes.front().outcome); !warning.empty())
        output().complain("warning: " + warning);
      output().answer<PutRequest>(id_);
    } catch (const Error& error) {
      if (error.code() == EINTR) throw;
      output().fail(reason_of(caller, error));
    }
    return Progress::kDone;
  }

  void stop() override { output().fail("interrupted; nothing is stored"); }

 private:
  BulkWriter& batch_for(const Caller& caller) {
    if (batch_) return *batch_;
    // Comments after the object go after the record.
    std::string data = std::string(data_).insert(require_data(data_).end, 1, '}');
    data.resize(data.find_last_not_of(" \t\r\n") + 1);
    Put put{start_ + data + '\n'};
    BulkTarget& target = destination().target();
    require_record_size(put.bytes.size(), target.max_record_size());
    const std::string path = destination().directory_for(caller, id_, Destination::IdOrigin::kNew);
    const auto engine = target.writer(path).current();
    engine->require_write(caller, id_);
    // What is broken need not wait for the lock.
    with_positions_in_data([&] {
      engine->check_format(id_, put.bytes);
      engine->check_schema(put.bytes, [] { return nullptr; });
    });
    BulkWriter& batch = batch_.emplace(target, path);
    batch.add({id_, std::move(put), Expected::anything(), {destination().operation()}});
    return batch;
  }

  void with_positions_in_data(FunctionRef<void()> check) const {
    try {
      check();
    } catch (const ContentError& error) {
      TextPosition position = error.position();
      if (position.line == 1) position.column -= std::min(position.column - 1, start_.size());
      throw error.at(position);
    }
  }

  RecordId id_;
  std::string start_;
  std::string data_;
  std::optional<BulkWriter> batch_;
};

std::unique_ptr<BulkTarget> target_to_add_to(const TaskContext& context, const AddRequest& request) {
  const Operand& operand = request.operand();
  const NamedPlace place = NamedPlace::of(context.caller, *context.services.top, operand.path, operand.given);
  const Store& store = context.services.store();
  if (place.directory->volume().saves == nullptr)
    throw Error(EROFS, operand.given + " is in a snapshot, which can only be read");
  if (place.view || RecordId::from_file_name(base_name(operand.path)))
    throw Error(EINVAL, operand.given + " is a record or a view; this command needs a whole collection");
  const bool is_new =
      !find_site(store.root(), operand.path) && partitions_of(store.root(), operand.path).empty();
  if (operand.path.empty() && !find_site(store.root(), ""))
    throw Error(EINVAL, operand.given + " is the top of the mount; name a collection in it");
  // Such a name is mostly a mistake, unless it is in use or the user says what to make of it.
  if (is_new && !request.engine && ('/' + operand.path).find("/.") != std::string::npos)
    throw Error(EINVAL, fmt::format("'{}' is no collection's name; give one such as pages or crm/people",
                                    operand.path));
  return std::make_unique<MountedTarget>(context.services);
}

std::unique_ptr<BulkTarget> unmounted_target(Workspace& workspace) {
  return std::make_unique<BulkTarget>(workspace, WriteOptions().max_record_size);
}

}  // namespace

TaskPtr start_task(const TaskContext& context, const ImportRequest& request) {
  return std::make_unique<ImportTask>(target_to_add_to(context, request), context.caller.uid(),
                                      context.output, request);
}

TaskPtr start_task(const TaskContext& context, const PutRequest& request) {
  return std::make_unique<PutTask>(target_to_add_to(context, request), context.caller.uid(), context.output,
                                   request);
}

TaskPtr start_task(Workspace& workspace, TaskOutput& output, const ImportRequest& request) {
  return std::make_unique<ImportTask>(unmounted_target(workspace), ::geteuid(), output, request);
}

TaskPtr start_task(Workspace& workspace, TaskOutput& output, const PutRequest& request) {
  return std::make_unique<PutTask>(unmounted_target(workspace), ::geteuid(), output, request);
}

}  // namespace storhfs
