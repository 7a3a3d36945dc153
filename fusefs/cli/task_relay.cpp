#include "fusefs/cli/task_relay.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <sys/ioctl.h>
#include <algorithm>
#include <climits>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <tuple>
#include <vector>

#include "engine/collection/presentation.h"
#include "engine/util/path.h"
#include "engine/util/pinned.h"
#include "engine/util/text.h"
#include "engine/util/unique_fd.h"
#include "fusefs/cli/arguments.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/signalled_user.h"
#include "fusefs/cli/terminal_user.h"
#include "fusefs/commands/task.h"
#include "fusefs/vfs/node.h"

namespace storhfs {
namespace {

/// Returns the reply, or nothing if a signal has interrupted the exchange.
using Exchange = FunctionRef<std::string(const Message&)>;

UniqueFd open_tasks(const std::string& mount_point, Effect effect) {
  const bool changes = effect != Effect::kReads;
  const std::string path =
      fmt::format("{}/.storhfs/{}", mount_point, changes ? kChangingTasksName : kReadingTasksName);
  UniqueFd tasks(::open(path.c_str(), (changes ? O_RDWR : O_RDONLY) | O_CLOEXEC));
  if (tasks) return tasks;
  const int error = errno;
  if (error == ENOENT) require_same_version(mount_point);
  if (error == EROFS) throw Error(EROFS, mount_point + " is mounted read-only");
  throw Error::from_os(error, "reach the daemon of", mount_point);
}

std::string exchange_with(const UniqueFd& tasks, const Message& message) {
  std::string bytes = packed(message);
  bytes.resize(kExchangeSize);
  const int size = ::ioctl(tasks.get(), kExchangeIoctl, bytes.data());
  if (size < 0 && errno == EINTR) return {};
  if (size < 0 && (errno == ENOTCONN || errno == ECONNABORTED)) throw Error(ENOTCONN, "the mount has ended");
  if (size <= 0) throw Error::from_os(size < 0 ? errno : EIO, "hear from", "the daemon");
  bytes.resize(static_cast<std::size_t>(size));
  return bytes;
}

/// A terminal whose user has given up if `watching`, which may be null, says so.
class WatchedTerminal final : public ProxyCaller {
 public:
  WatchedTerminal(const TerminalUser& terminal, const Caller* watching)
      : ProxyCaller(&terminal), watching_(watching) {}
  [[nodiscard]] bool interrupted() const override { return watching_ != nullptr && watching_->interrupted(); }

 private:
  const Caller* watching_;
};

/// The longest path that all operands are at or below.
std::string common_top(std::span<const Operand> operands) {
  std::string_view top = operands.empty() ? std::string_view() : operands.front().path;
  for (const Operand& operand : operands) {
    while (!is_at_or_below(operand.path, top)) top = parent_path(top);
  }
  return std::string(top.substr(0, PATH_MAX));
}

/// The command's side of one task.
class Conversation : Pinned {
 public:
  Conversation(std::string_view name, const TerminalUser& terminal, const Caller& user, Exchange exchange,
               AnswerTaker take, ComplaintTaker on_complaint)
      : name_(name),
        terminal_(terminal),
        user_(user),
        exchange_(exchange),
        take_(std::move(take)),
        on_complaint_(std::move(on_complaint)) {}

  /// Returns false if the task has ended, and wants no more.
  bool send(Message::Kind kind, std::string_view bytes) {
    constexpr std::size_t kPiece = kExchangeSize - 16;
    do {
      std::string reply;
      while (reply.empty()) reply = exchange_({.kind = kind, .text = std::string(bytes.substr(0, kPiece))});
      bytes.remove_prefix(std::min(bytes.size(), kPiece));
      if (reply.size() > 1) {
        hear(reply);
        return false;
      }
    } while (!bytes.empty());
    return true;
  }

  void begin(const RequestBase& base, std::string_view request) {
    if (send(Message::Kind::kHead,
             packed(RequestHead{STORHFS_VERSION, std::string(name_), common_top(base.operands)})))
      send(Message::Kind::kPieceOfRequest, request);
  }

  /// Returns the exit status if the task has ended instead.
  std::optional<int> go_on_until_it_waits() {
    while (!status_ && !wants_input_) hear(exchange_({.kind = Message::Kind::kStep}));
    return status_;
  }

  int finish(Effect effect, const InputSource& input) {
    while (!status_) {
      hear(exchange_({.kind = user_.interrupted() ? Message::Kind::kStop : Message::Kind::kStep}));
      if (std::exchange(wants_input_, false) && input) send_input(input);
      if (printer_.failure() != 0 && effect != Effect::kWrites) break;
    }
    if (const int error = printer_.failure(); error != 0 && (error != EPIPE || effect != Effect::kWrites))
      throw output_error(error);
    return status_.value_or(kExitFailure);
  }

 private:
  struct Unwanted : std::exception {};

  void send_input(const InputSource& input) {
    try {
      const auto end = input(user_, [&](std::string_view bytes) {
        if (!send(Message::Kind::kPieceOfInput, bytes)) throw Unwanted();
      });
      if (end) send(Message::Kind::kEndOfInput, shortened(*end, kExchangeSize / 2));
    } catch (const Unwanted&) {
      return;
    } catch (const Error& error) {
      if (error.code() != EINTR) throw;
    }
  }

  void take_answers(std::string_view bytes) {
    constexpr std::size_t kSizeBytes = 4;
    answers_ += bytes;
    Unpacker rest(answers_);
    while (rest.left() >= kSizeBytes && Unpacker(rest).small_number() <= rest.left() - kSizeBytes)
      take_(rest.text(), printer_);
    answers_.erase(0, answers_.size() - rest.left());
    printer_.flush();
  }

  void hear(std::string_view reply) {
    if (reply.empty()) return;
    const std::string_view text = reply.substr(1);
    const auto channel = static_cast<Channel>(reply.front());
    if (channel == Channel::kExit) status_ = parse_number<int>(text).value_or(kExitFailure);
    if (channel == Channel::kWantsInput) wants_input_ = true;
    if (channel == Channel::kProgress) {
      const std::size_t gap = text.find(' ');
      terminal_.progress(name_, parse_count(text.substr(0, gap)).value_or(0),
                         parse_count(text.substr(gap + 1)).value_or(0));
    } else if (!text.empty()) {
      terminal_.clear_progress();
    }
    if (channel == Channel::kAnswers) take_answers(text);
    if (channel == Channel::kComplaint) on_complaint_(text);
  }

  std::string_view name_;
  const TerminalUser& terminal_;
  const Caller& user_;
  Exchange exchange_;
  AnswerTaker take_;
  ComplaintTaker on_complaint_;
  Printer printer_;
  std::string answers_;
  bool wants_input_ = false;
  std::optional<int> status_;
};

}  // namespace

int converse(const std::string& mount_point, std::string_view name, const RequestBase& base,
             std::string_view request, const AnswerTaker& take, const InputSource& input,
             const ComplaintTaker& on_complaint, const Caller* watching) {
  const UniqueFd tasks = open_tasks(mount_point, base.effect);
  const TerminalUser terminal(TerminalUser::Signals::kEndAtOnce);
  const WatchedTerminal watched(terminal, watching);
  const SignalledUser user(watched, base.effect == Effect::kWrites);
  const auto exchange = [&](const Message& message) { return exchange_with(tasks, message); };
  Conversation conversation(name, terminal, user, exchange, take, on_complaint);
  conversation.begin(base, request);
  const int status = conversation.finish(base.effect, input);
  terminal.clear_progress();
  return status;
}

std::pair<UniqueFd, std::string> begin_lasting_task(const std::string& mount_point, std::string_view name,
                                                    const RequestBase& base, std::string_view request) {
  UniqueFd tasks = open_tasks(mount_point, base.effect);
  const TerminalUser terminal(TerminalUser::Signals::kEndAtOnce);
  const auto exchange = [&](const Message& message) { return exchange_with(tasks, message); };
  std::string answer;
  std::string complaint;
  Conversation conversation(
      name, terminal, terminal, exchange, [&](std::string_view bytes, Printer&) { answer = bytes; },
      [&](std::string_view text) { complaint = text; });
  conversation.begin(base, request);
  if (conversation.go_on_until_it_waits().value_or(0) != 0) throw Error(EIO, complaint);
  return {std::move(tasks), std::move(answer)};
}

int run_task_here(std::string_view name, TaskRun::Start start, const AnswerTaker& take,
                  const InputSource& input) {
  const TerminalUser user;
  TaskRun run(std::move(start));
  const auto exchange = [&](const Message& message) -> std::string {
    try {
      run.take(user, message);
    } catch (const Error&) {
      return {};  // Interrupted.
    }
    return run.is_over() || message.kind == Message::Kind::kStep
               ? run.reply()
               : std::string{static_cast<char>(Channel::kAnswers)};
  };
  return Conversation(name, user, user, exchange, take, complain).finish(Effect::kWrites, input);
}

std::string add_paths(RequestBase& request, std::span<const std::string> paths) {
  std::string mount_point;
  // A shell's glob gives many names in one directory, which is found once.
  std::pair<std::string, PathInMount> last_directory;
  for (const std::string& given : paths) {
    if (given.empty()) throw UsageError("a PATH is empty");
    const bool is_record = id_in_any_presentation(base_name(given)) && !std::filesystem::is_symlink(given);
    const std::string directory = is_record ? std::filesystem::absolute(given).parent_path().string() : given;
    if (last_directory.first != directory) last_directory = {directory, require_path_in_mount(directory)};
    const PathInMount& found = last_directory.second;
    if (!mount_point.empty() && found.mount_point != mount_point)
      throw UsageError(
          fmt::format("{} is in another mount than {}; give paths of one mount", given, paths.front()));
    mount_point = found.mount_point;
    request.operands.push_back({given, is_record ? join_path(found.inside, base_name(given)) : found.inside});
  }
  return mount_point;
}

}  // namespace storhfs
