#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "engine/format/record_data.h"
#include "engine/json/json_error.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/commands/directory_watch.h"
#include "fusefs/commands/limits.h"
#include "fusefs/commands/services.h"
#include "fusefs/commands/task_path.h"

namespace storhfs {
namespace {

class WatchTask final : public Task {
 public:
  WatchTask(const TaskContext& context, TaskPath path) : Task(context.output), path_(std::move(path)) {
    const TaskServices& services = context.services;
    // It has directories of its own, since each tells only one observer.
    std::shared_ptr<WatchedDirectory> parent;
    if (!path_.directory.empty()) parent = std::make_shared<WatchedDirectory>(services.store(), nullptr, "");
    for (const std::string_view name : split(parent_path(path_.directory), '/'))
      parent = parent->open_subdirectory(name);
    watch_ = std::make_unique<DirectoryWatch>(services.store(), parent, base_name(path_.directory),
                                              [has_news = has_news_, &room = services.waiting_room] {
                                                if (!has_news->exchange(true)) room.look_again();
                                              });
  }

  Progress step(const Caller& caller) override {
    caller.stop_if_interrupted();
    if (!has_started_) {
      watch_->start(caller, path_.ids);
      has_started_ = true;
      output().complain("watching " + path_.given);
      return Progress::kGoesOn;
    }
    // The waiting room's thread serves others too, so the work is left to the next request.
    if (caller.has_waited()) return Progress::kGoesOn;
    *has_news_ = false;
    const auto report = [&](const std::string& directory, const RecordId& id, const ContentPtr& content,
                            bool was_there) {
      const bool is_in = content && selects(caller, id);
      if (is_in || was_there)
        output().answer<WatchRequest>(
            {directory, id, is_in ? std::optional(content->read_all()) : std::nullopt});
      return is_in;
    };
    if (watch_->look(caller, task_limits::kEventsPerStep, report) > 0) return Progress::kGoesOn;
    throw NotYet([has_news = has_news_] { return has_news->load(); });
  }

  [[nodiscard]] Resources footprint() const override {
    return {.memory = std::max(task_limits::kLeastWatchMemory, watch_->bytes())};
  }

 private:
  bool selects(const Caller& caller, const RecordId& id) const {
    if (path_.view) return path_.view->contains(caller, id);
    return !path_.ids || std::ranges::count(*path_.ids, id) > 0;
  }

  TaskPath path_;
  std::shared_ptr<std::atomic<bool>> has_news_ = std::make_shared<std::atomic<bool>>(false);
  std::unique_ptr<DirectoryWatch> watch_;
  bool has_started_ = false;
};

}  // namespace

TaskPtr start_task(const TaskContext& context, const WatchRequest& request) {
  TaskPath path = TaskPath::resolve(context.caller, context.services, request.operand());
  if (path.is_description) throw Error(EINVAL, "watch shows records, and " + path.given + " is none");
  // A record may be watched before it is made.
  if (!path.exists && !path.ids) throw Error(ENOENT, path.given + " does not exist");
  return std::make_unique<WatchTask>(context, std::move(path));
}

}  // namespace storhfs
