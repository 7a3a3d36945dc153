#include "fusefs/commands/task_node.h"

#include "engine/os/temporary_file.h"
#include "fusefs/commands/answers.h"
#include "fusefs/commands/forget_task.h"
#include "fusefs/commands/history_task.h"
#include "fusefs/commands/restore_task.h"
#include "fusefs/commands/schema_task.h"
#include "fusefs/commands/snapshot_list_task.h"
#include "fusefs/commands/undo_task.h"
#include "fusefs/commands/update_task.h"
#include "fusefs/commands/watch_task.h"
#include "fusefs/vfs/generated_file.h"

namespace storhfs {
namespace {

class TaskHandle final : public Handle {
 public:
  TaskHandle(const TaskServices& services, uid_t user, TaskNode::Access access)
      : services_(services), user_(user), access_(access) {}

  void list(Cookie /*after*/, EntrySink& /*sink*/) override {}

  std::string exchange(const Caller& caller, std::string_view message) override {
    if (caller.uid() != user_) throw Error(EACCES, "the task is another user's");
    const Lock lock(mutex_);
    if (output_.empty() && stage_ != Stage::kEnded) step(caller, message);
    if (output_.empty() && stage_ == Stage::kEnded) output_.end();
    return output_.take(kExchangeSize);
  }

 private:
  enum class Stage : std::uint8_t { kNew, kRunning, kEnded };

  std::unique_ptr<Task> task_for(const Caller& caller, const TaskRequest& request) REQUIRES(mutex_) {
    const std::string command = request.find("command").value_or("");
    const bool changes =
        command == "forget" || command == "save" || request.has("apply") ||
        ((command == "undo" || command == "update" || command == "restore") && !request.has("dry-run"));
    if (changes && access_ != TaskNode::Access::kChanging)
      throw Error(EBADF, "this task needs the file open for writing");
    if (changes) services_.volume().writable().authors().holdings.began_command(CallerId::of(caller));
    if (command == "locate") return make_locate_task(caller, services_, request);
    if (command == "list") return make_list_task(caller, services_, request);
    if (command == "refusal") return make_refusal_task(caller, services_, request);
    if (command == "save") return make_save_task(caller, services_, request);
    if (command == "update") return make_update_task(caller, services_, request);
    if (command == "schema") return make_schema_task(caller, services_, request);
    if (command == "snapshots") return make_snapshot_list_task(caller, services_, request);
    if (command == "restore") return make_restore_task(caller, services_, request, attachment());
    TaskPath path = TaskPath::resolve(caller, services_, request);
    if (command == "history") return make_history_task(caller, services_, std::move(path), request);
    if (command == "undo") return make_undo_task(caller, services_, std::move(path), request);
    if (command == "forget") return make_forget_task(caller, services_, std::move(path), request);
    if (command == "watch") return make_watch_task(caller, services_, std::move(path), request);
    throw Error(EINVAL, "the daemon does not know this command; mount the store again with this storhfs");
  }

  const std::shared_ptr<File>& attachment() REQUIRES(mutex_) {
    if (!attachment_)
      attachment_ = std::make_shared<File>(
          make_temporary_file(services_.top.store().os(), "the daemon's temporary file in /tmp"));
    return attachment_;
  }

  void add_piece(std::string_view piece) REQUIRES(mutex_) {
    constexpr std::size_t kLongest = std::size_t{256} << 20U;
    if (pieces_.size() + piece.size() > kLongest) throw Error(EFBIG, "the request has more than 256 MiB");
    pieces_ += piece;
  }

  void step(const Caller& caller, std::string_view message) REQUIRES(mutex_) {
    try {
      const TaskRequest request = TaskRequest::parse(message);
      if (const auto piece = request.find(kPieceOfRequest)) {
        add_piece(*piece);
        return;
      }
      if (const auto piece = request.find(kPieceOfAttachment)) {
        attachment()->write_at(attachment()->stat().size, *piece);
        return;
      }
      if (!request.has("stop")) {
        if (stage_ == Stage::kNew)
          task_ = task_for(caller, pieces_.empty() ? request : TaskRequest::parse(pieces_));
        pieces_ = std::string();
        stage_ = Stage::kRunning;
        if (task_ && task_->step(caller, output_) == Task::Progress::kGoesOn) return;
        task_.reset();
        if (access_ == TaskNode::Access::kChanging) kernel_wait_.pass(caller, services_.volume());
      } else if (task_) {
        task_->stop(output_);
      }
    } catch (const Error& error) {
      // Ctrl-Z interrupts a request too. A command that lives on asks again.
      if (error.code() == EINTR && !services_.waiting_room.is_closed()) throw;
      output_.complain(error.code() == EINTR ? "the mount has ended" : error.what());
      output_.fail();
    }
    stage_ = Stage::kEnded;
    task_.reset();
  }

  TaskServices services_;
  uid_t user_;
  TaskNode::Access access_;
  Mutex mutex_;
  Stage stage_ GUARDED_BY(mutex_) = Stage::kNew;
  std::string pieces_ GUARDED_BY(mutex_);
  std::shared_ptr<File> attachment_ GUARDED_BY(mutex_);
  std::unique_ptr<Task> task_ GUARDED_BY(mutex_);
  TaskOutput output_ GUARDED_BY(mutex_);
  KernelWait kernel_wait_ GUARDED_BY(mutex_);
};

}  // namespace

Attributes TaskNode::attributes() {
  const mode_t mode = access_ == Access::kReading ? S_IFDIR | 0555 : S_IFREG | 0666;
  return {identity_.applied_to(made_up_stat(services_.top.store().os(), mode))};
}

std::unique_ptr<Handle> TaskNode::open(const Caller& caller, int flags) {
  return std::make_unique<TaskHandle>(services_, caller.uid(),
                                      opens_for_writing(flags) ? access_ : Access::kReading);
}

std::unique_ptr<Handle> TaskNode::open_directory(const Caller& caller) { return open(caller, O_RDONLY); }

}  // namespace storhfs
