#include "fusefs/commands/watch_task.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "engine/format/record_data.h"
#include "engine/json/json_error.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/commands/change_text.h"
#include "fusefs/commands/directory_watch.h"

namespace storhfs {
namespace {

/// Compact JSON that is still JSON, and cannot steer a terminal.
std::string harmless_json(std::string json) {
  for (std::size_t at = 0; (at = json.find('\x7f', at)) != std::string::npos;) json.replace(at, 1, "\\u007f");
  return printable(json);
}

class WatchTask final : public Task {
 public:
  WatchTask(uid_t user, const TaskServices& services, TaskPath path)
      : share_(services.watch_quota, user), path_(std::move(path)) {
    // It has directories of its own, since each tells only one observer.
    std::shared_ptr<WatchedDirectory> parent;
    if (!path_.directory.empty())
      parent = std::make_shared<WatchedDirectory>(services.top.store(), nullptr, "");
    for (const std::string_view name : split(parent_path(path_.directory), '/'))
      parent = parent->open_subdirectory(name);
    watch_ = std::make_unique<DirectoryWatch>(services.top.store(), parent, base_name(path_.directory),
                                              [has_news = has_news_, &room = services.waiting_room] {
                                                if (!has_news->exchange(true)) room.look_again();
                                              });
  }

  Progress step(const Caller& caller, TaskOutput& output) override {
    constexpr std::size_t kMostRecords = 256;
    caller.stop_if_interrupted();
    if (!has_started_) {
      watch_->start(caller, path_.ids);
      has_started_ = true;
      output.complain("watching " + path_.given);
      return Progress::kGoesOn;
    }
    // The waiting room's thread serves others too, so the work is left to the next request.
    if (caller.has_waited()) return Progress::kGoesOn;
    *has_news_ = false;
    const auto report = [&](const std::string& directory, const RecordId& id, const ContentPtr& content,
                            bool was_there) {
      const bool is_in = content && selects(caller, id);
      if (is_in || was_there) print(directory, id, is_in ? content : nullptr, output);
      return is_in;
    };
    if (watch_->look(caller, kMostRecords, report) > 0) return Progress::kGoesOn;
    throw NotYet([has_news = has_news_] { return has_news->load(); });
  }

 private:
  bool selects(const Caller& caller, const RecordId& id) const {
    if (path_.view) return path_.view->contains(caller, id);
    return !path_.ids || std::ranges::count(*path_.ids, id) > 0;
  }

  static void print(const std::string& directory, const RecordId& id, const ContentPtr& content,
                    TaskOutput& output) {
    try {
      const std::string data =
          content ? harmless_json(compact_record_data(content->read_all(), id, Dialect::kStored)) : "null";
      output.write(fmt::format("{{\"op\":\"{}\",\"collection\":{},\"id\":\"{}\",\"data\":{}}}\n",
                               content ? "put" : "delete", json_text(shown_path(directory)), id.text(),
                               data));
    } catch (const ContentError& error) {
      output.complain(reason_with_file(join_path(directory, id.file_name()), error));
    }
  }

  WatchQuota::Share share_;
  TaskPath path_;
  std::shared_ptr<std::atomic<bool>> has_news_ = std::make_shared<std::atomic<bool>>(false);
  std::unique_ptr<DirectoryWatch> watch_;
  bool has_started_ = false;
};

}  // namespace

std::unique_ptr<Task> make_watch_task(const Caller& caller, const TaskServices& services, TaskPath path,
                                      const TaskRequest& /*request*/) {
  if (path.is_description) throw Error(EINVAL, "watch shows records, and " + path.given + " is none");
  // A record may be watched before it is made.
  if (!path.exists && !path.ids) throw Error(ENOENT, path.given + " does not exist");
  return std::make_unique<WatchTask>(caller.uid(), services, std::move(path));
}

}  // namespace storhfs
