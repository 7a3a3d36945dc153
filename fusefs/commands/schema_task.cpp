#include <fmt/format.h>

#include <set>

#include "engine/format/layout.h"
#include "engine/format/record_parser.h"
#include "engine/format/schema/inference.h"
#include "engine/json/white_space.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/commands/limits.h"
#include "fusefs/commands/named_records.h"
#include "fusefs/commands/services.h"

namespace storhfs {
namespace {

class SchemaTask final : public Task {
 public:
  SchemaTask(const TaskContext& context, const SchemaRequest& request)
      : Task(context.output),
        services_(context.services),
        sets_(named_records(context.caller, services_, request.operands)) {
    const std::string& given = request.operand().given;
    std::set<std::string> collections;
    std::erase_if(sets_, [&](const RecordSet& set) {
      const auto site = set.view.directory().watched().site();
      if (site) collections.insert(site->collection);
      return !site || site->state == layout::kJobStates.back();
    });
    for (const RecordSet& set : sets_) records_ += set.ids.size();
    if (records_ == 0) throw Error(ENOENT, given + " has no records with data to take a schema from");
    if (request.only_reads()) return;
    if (collections.size() > 1)
      throw Error(EINVAL, fmt::format("{} has {} collections; --apply takes one at a time", given,
                                      collections.size()));
    std::ignore = sets_.front().view.volume().writable();
    applies_to_ = *collections.begin();
  }

  Progress step(const Caller& caller) override {
    std::erase_if(sets_, [](const RecordSet& set) { return set.ids.empty(); });
    if (!sets_.empty()) {
      read_some(caller, sets_.front());
      return Progress::kGoesOn;
    }
    const std::string schema = indented(inference_.schema()).value_or(inference_.schema());
    if (!applies_to_) {
      output().answer<SchemaRequest>({schema, inference_.records()});
    } else if (unread_ > 0) {
      output().complain("the schema was not saved, since it may not fit " + counted(unread_, "record"));
    } else {
      apply(caller, *applies_to_, schema.substr(0, schema.rfind('}') + 1));
    }
    return Progress::kDone;
  }

  [[nodiscard]] Resources footprint() const override { return {.memory = records_ * sizeof(RecordId)}; }

 private:
  void read_some(const Caller& caller, RecordSet& set) {
    const Os& os = services_.volume().store.os();
    const Instant until = os.now() + task_limits::kLongestStep;
    for (const std::size_t end = std::min(set.ids.size(), next_ + task_limits::kRecordsPerStep);
         next_ < end && os.now() < until; ++next_) {
      const RecordId& id = set.ids[next_];
      try {
        const ContentPtr content = set.view.directory().names().read(caller, id);
        const auto room = charge_for_parsing(services_.views.budget, caller, content->stat().size);
        const std::string record = content->read_all();
        parse_record(record, id, Dialect::kStored, {});
        inference_.add(record);
      } catch (const Error& error) {
        if (error.code() == ENOENT) continue;
        ++unread_;
        output().complain("left out " + reason_with_file(join_path(set.path(), id.file_name()), error));
        output().fail();
      }
    }
    if (next_ == set.ids.size()) {
      set.ids.clear();
      next_ = 0;
    }
    output().progress(inference_.records() + unread_, records_);
  }

  void apply(const Caller& caller, const std::string& collection, const std::string& schema) const {
    const auto directory = NamedPlace::of(caller, *services_.top, collection, collection).directory;
    if (directory->watched().path() != collection) throw Error(ENOENT, collection + " is gone");
    DirectorySaves& saves = directory->saves();
    saves.pipeline.require_write(caller, std::nullopt);
    // So that a change of the indexes cannot come between reading the description and saving it.
    const CallerWithLock holder(caller, saves.writer.lock(caller));
    Description description = Description::parse(directory->names().read(caller, std::nullopt)->read_all());
    description.schema = Schema(schema).text();
    saves.writer.describe(
        holder, description, {},
        {Operation::start(directory->store().os().wall_time(), caller.uid(), "storhfs schema")});
    saves.overlay.announce({}, Overlay::Listing::kAsTheStoreSays);
    output().answer<SchemaRequest>({schema, inference_.records(), collection});
  }

  TaskServices services_;
  std::vector<RecordSet> sets_;
  std::optional<std::string> applies_to_;
  std::uint64_t records_ = 0;
  /// In the first set.
  std::size_t next_ = 0;
  std::uint64_t unread_ = 0;
  SchemaInference inference_;
};

}  // namespace

TaskPtr start_task(const TaskContext& context, const SchemaRequest& request) {
  return std::make_unique<SchemaTask>(context, request);
}

}  // namespace storhfs
