#include "fusefs/commands/task_node.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/format/catalog.h"
#include "engine/format/document_paths.h"
#include "engine/os/access.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/commands/limits.h"
#include "fusefs/vfs/generated_file.h"
#include "fusefs/vfs/waiting_room.h"

namespace storhfs {
namespace {

/// Throws unless the caller could change something at or below the directory.
void require_some_write(const Caller& caller, Workspace& workspace, const std::string& top) {
  if (needs_no_check(caller)) return;
  const Directory& root = workspace.root();
  std::string denial;
  const auto passes = [&](FunctionRef<void()> check) {
    try {
      check();
      return true;
    } catch (const Error& error) {
      if (denial.empty()) denial = error.what();
      return false;
    }
  };
  const auto may_write_in = [&](const std::string& path) {
    return passes([&] { require_write_in(caller, root, path); });
  };
  if (may_write_in(top)) return;
  for (const auto& [path, site] : outline_of(root, top)) {
    if (may_write_in(path)) return;
    if (!site) continue;
    const auto engine = DirectoryWriter(workspace, path, {}).current();
    const std::string data = DocumentPaths(site->collection).data();
    if (passes([&] { engine->require_write(caller, RecordId()); }) ||
        passes([&] { engine->require_write(caller, std::nullopt); }) ||
        std::ranges::any_of(root.names(data),
                            [&](const std::string& bucket) { return may_write_in(join_path(data, bucket)); }))
      return;
  }
  throw Error(EACCES, fmt::format("you may change nothing in {}: {}", shown_path(top), denial));
}

class TaskHandle final : public Handle {
 public:
  TaskHandle(const TaskServices& services, const TaskNode::Offer& offer, uid_t user, TaskNode::Access access)
      : services_(services),
        offer_(offer),
        user_(user),
        may_change_(access == TaskNode::Access::kChanging),
        charge_(services.views.budget.charge(user)) {}

  void list(Cookie /*after*/, EntrySink& /*sink*/) override {}

  std::string exchange(const Caller& caller, std::string_view bytes) override {
    if (caller.uid() != user_) throw Error(EACCES, "the task is another user's");
    const Lock lock(mutex_);
    Message message;
    try {
      if (!bytes.starts_with('\0')) throw other_version("another version of storhfs");
      message = unpacked<Message>(bytes);
      if (!run_.is_over()) take(caller, message);
    } catch (const Error& error) {
      if (error.code() == EINTR && !services_.waiting_room.is_closed()) throw;
      if (!run_.is_over()) run_.abort(error.code() == EINTR ? "the mount has ended" : error.what());
    }
    if (!run_.is_over() && message.kind != Message::Kind::kStep)
      return {static_cast<char>(Channel::kAnswers)};
    if (run_.is_over() && !run_.has_reply() && may_change_) await_kernel(caller);
    return run_.reply();
  }

 private:
  [[nodiscard]] Error other_version(std::string_view command) const {
    return {EPROTO,
            fmt::format("storhfs {} serves this mount, and this is {}; unmount it, and mount it again",
                        offer_.version, command)};
  }

  /// The nearest directory of the store at or above a path of the request.
  [[nodiscard]] std::string directory_of(std::string_view path) const {
    std::shared_ptr<DirectoryNode> directory = services_.top;
    for (const std::string_view name : split(path, '/')) {
      if (directory->place_of(name).kind != Place::Kind::kSubdirectory) break;
      directory = directory->subdirectory(name);
    }
    return directory->backing_path();
  }

  void admit(const Caller& caller, const RequestHead& head) REQUIRES(mutex_) {
    const auto service = std::ranges::find(offer_.services, head.name, &Service::name);
    if (head.version != offer_.version || service == offer_.services.end())
      throw other_version("storhfs " + head.version);
    if (!services_.top->is_root() && service->reach == Service::Reach::kWholeStore)
      throw Error(EPERM,
                  "only history, watch and update work in a bind mount of a part of the store; run this "
                  "command where the whole mount is in reach");
    if (may_change_ || service->who == Service::Who::kWriters)
      require_some_write(caller, services_.store().workspace(), directory_of(head.top));
    if (may_change_) services_.volume().writable().authors().holdings.began_command(CallerId::of(caller));
    service_ = &*service;
  }

  void take(const Caller& caller, const Message& message) REQUIRES(mutex_) {
    if (service_ == nullptr) {
      admit(caller, unpacked<RequestHead>(message.text));
    } else if (message.kind == Message::Kind::kPieceOfRequest) {
      request_ += message.text;
    } else {
      run_.take(caller, message);
    }
    Resources held = run_.footprint();
    held.memory += 2 * request_.size();  // The task has what it was unpacked to.
    charge_.resize(held);
  }

  /// A command that has changed records does not end before the kernel has forgotten what was there.
  void await_kernel(const Caller& caller) REQUIRES(mutex_) {
    const Os& os = services_.store().os();
    if (!awaits_until_) awaits_until_ = os.now() + task_limits::kKernelPatience;
    const auto is_ready = [&invalidations = services_.volume().kernel.invalidations, &os,
                           until = *awaits_until_] { return invalidations.is_idle() || os.now() >= until; };
    if (!caller.interrupted() && !is_ready()) throw NotYet(is_ready);
  }

  const TaskServices services_;
  const TaskNode::Offer& offer_;
  const uid_t user_;
  const bool may_change_;

  Mutex mutex_;
  UserBudget::Charge charge_ GUARDED_BY(mutex_);
  // The mutex guards these two as well.
  const Service* service_ = nullptr;
  std::string request_;
  TaskRun run_ GUARDED_BY(mutex_){[this](const Caller& caller, TaskOutput& output) {
    return service_->start({caller, services_, output}, request_, may_change_);
  }};
  std::optional<Instant> awaits_until_ GUARDED_BY(mutex_);
};

}  // namespace

Attributes TaskNode::attributes() {
  const mode_t mode = access_ == Access::kReading ? S_IFDIR | 0555 : S_IFREG | 0666;
  return {identity_.applied_to(made_up_stat(services_.store().os(), mode))};
}

std::unique_ptr<Handle> TaskNode::open(const Caller& caller, int flags) {
  return std::make_unique<TaskHandle>(services_, offer_, caller.uid(),
                                      opens_for_writing(flags) ? access_ : Access::kReading);
}

}  // namespace storhfs
