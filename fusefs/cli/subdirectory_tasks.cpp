#include "fusefs/cli/subdirectory_tasks.h"

namespace storhfs {
namespace {

class SubdirectoryTaskHandle final : public Handle {
 public:
  SubdirectoryTaskHandle(std::shared_ptr<DirectoryNode> top, std::unique_ptr<Handle> task)
      : top_(std::move(top)), task_(std::move(task)) {}

  void list(Cookie after, EntrySink& sink) override { task_->list(after, sink); }

  std::string exchange(const Caller& caller, std::string_view message) override {
    const TaskRequest request = TaskRequest::parse(message);
    const std::string command = request.find("command").value_or("");
    // A request that comes in pieces could name any command.
    const bool is_long = request.has(kPieceOfRequest) || request.has(kPieceOfAttachment);
    if (!is_long && (command == "history" || command == "watch" || command == "update"))
      return task_->exchange(caller, message);
    const Lock lock(mutex_);
    if (refusal_.empty()) {
      refusal_.complain(
          is_long ? "the request is too long for a bind mount of a part of the store; name a view"
                  : "only history, watch and update work in a bind mount of a part of the store; run "
                    "this command where the whole mount is in reach");
      refusal_.fail();
      refusal_.end();
    }
    return refusal_.take(kExchangeSize);
  }

 private:
  std::shared_ptr<DirectoryNode> top_;  // The task refers to it.
  std::unique_ptr<Handle> task_;
  Mutex mutex_;
  TaskOutput refusal_ GUARDED_BY(mutex_);
};

class SubdirectoryTasks final : public Node {
 public:
  SubdirectoryTasks(const TaskServices& services, Identity identity, TaskNode::Access access)
      : top_(services.top.shared()), tasks_(services, identity, access) {}

  Attributes attributes() override { return tasks_.attributes(); }
  std::unique_ptr<Handle> open(const Caller& caller, int flags) override {
    return std::make_unique<SubdirectoryTaskHandle>(top_, tasks_.open(caller, flags));
  }
  std::unique_ptr<Handle> open_directory(const Caller& caller) override { return open(caller, O_RDONLY); }

 private:
  std::shared_ptr<DirectoryNode> top_;
  TaskNode tasks_;
};

}  // namespace

std::shared_ptr<Node> make_subdirectory_tasks(const TaskServices& services, Identity identity,
                                              TaskNode::Access access) {
  return std::make_shared<SubdirectoryTasks>(services, identity, access);
}

}  // namespace storhfs
