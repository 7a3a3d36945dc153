#include <fmt/format.h>

#include <poll.h>
#include <unistd.h>
#include <array>
#include <csignal>
#include <future>

#include "engine/os/process.h"
#include "engine/util/text.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/input.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/report.h"
#include "fusefs/kernel/descriptors.h"

namespace storhfs {
namespace {

Report read_report(const std::string& mount_point, const std::string& name) {
  return Report::parse(Input(mount_point + "/.storhfs/" + name).read_all(Caller(), UINT64_MAX));
}

/// Writes the answer to standard output. A large store takes long, so until then it writes a newline for each
/// sign that the daemon still answers.
void write_status_of(const std::string& given) {
  Report answer;
  try {
    const std::string mount_point = require_mount(given);
    if (is_dead(mount_point))
      throw Error(
          ENOTCONN,
          fmt::format("the daemon of {0} has died; clear the mount with: storhfs unmount {0}", given));
    require_same_version(mount_point);
    auto status = std::async(std::launch::async, read_report, mount_point, "status");
    while (status.wait_for(std::chrono::milliseconds(500)) == std::future_status::timeout &&
           !is_dead(mount_point)) {
      fmt::print("\n");
      std::ignore = std::fflush(stdout);
    }
    answer["status"] = {{"mount", mount_point}};
    answer["status"].update(status.get());
    answer["stats"] = read_report(mount_point, "stats");
  } catch (const std::exception& error) {
    answer = {{"error", error.what()}};
  }
  fmt::print("{}", json_text(answer));
  std::ignore = std::fflush(stdout);
}

/// A child process asks, since not even SIGKILL ends a request that a daemon has taken and does not answer.
Report ask_for_status(const std::string& given) {
  constexpr int kPatienceSeconds = 5;
  Pipe pipe = Pipe::make();
  const pid_t child = ::fork();
  if (child < 0) throw Error::from_os(errno, "start", "a process");
  if (child == 0) {
    // Whoever reads our output must not wait for the child.
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) ::dup2(pipe.write_end.get(), stream);
    write_status_of(given);
    ::_exit(0);
  }
  pipe.write_end.reset();
  std::string text;
  std::array<char, 4096> piece{};
  for (pollfd source{pipe.read_end.get(), POLLIN, 0}; ::poll(&source, 1, kPatienceSeconds * 1000) != 0;) {
    const ssize_t size = ::read(source.fd, piece.data(), piece.size());
    if (size <= 0) return Report::parse(text);
    text.append(piece.data(), static_cast<std::size_t>(size));
  }
  ::kill(child, SIGKILL);
  throw Error(ETIMEDOUT,
              fmt::format("the daemon of {} has not answered for {} s; see whether it is stopped, or "
                          "waits for the store's disk",
                          given, kPatienceSeconds));
}

void print_last_few(const Reporter& reporter, std::string_view title, const Report& items) {
  constexpr std::size_t kFew = 10;
  reporter.line(items.size() > kFew ? fmt::format("{}: {}, of which the last {}", title, items.size(), kFew)
                                    : fmt::format("{}:{}", title, items.empty() ? " none" : ""));
  for (std::size_t number = items.size() - std::min(items.size(), kFew); number < items.size(); ++number)
    reporter.line("  " + items[number].get<std::string>());
}

void print_early_expiry(const Reporter& reporter, const Report& expiries) {
  Report lines = Report::array();
  for (const Report& expiry : expiries) {
    lines.push_back(fmt::format("{}, up to {}", expiry["collection"].get<std::string>(),
                                expiry["up_to"].get<std::string>()));
  }
  if (!lines.empty()) print_last_few(reporter, "history that has expired early, to fit history_size", lines);
}

std::string process_text(const Report& process) {
  return ProcessName{process["pid"], process["command"], process["user"]}.text();
}

void print_locks(const Reporter& reporter, const Report& locks) {
  constexpr std::size_t kMostWaiters = 10;
  reporter.line(locks.empty() ? "locks in use: none" : "locks in use:");
  for (const Report& lock : locks) {
    reporter.line(
        fmt::format("  {}, held by {}", lock["path"].get<std::string>(),
                    lock["holder"].is_null() ? "a process out of sight" : process_text(lock["holder"])));
    const Report& waiters = lock["waiters"];
    for (std::size_t number = 0; number < std::min(waiters.size(), kMostWaiters); ++number) {
      const Report& seconds = waiters[number]["seconds"];
      reporter.line(
          fmt::format("    {} {}", process_text(waiters[number]),
                      seconds.is_null() ? "waits" : fmt::format("has waited {} s", seconds.dump())));
    }
    if (waiters.size() > kMostWaiters)
      reporter.line(fmt::format("    and {} more", waiters.size() - kMostWaiters));
  }
}

int print_causes(const Reporter& reporter, const Report& status) {
  const Report& causes = status["attention"];
  for (const Report& cause : causes) reporter.line(cause.get<std::string>());
  reporter.finish(status);
  return causes.empty() ? 0 : kExitFailure;
}

}  // namespace

int run_status(const Arguments& arguments) {
  Report answer = ask_for_status(arguments.operands()[0]);
  if (answer.contains("error")) throw Error(EIO, answer["error"]);
  const Report stats = answer["stats"];
  Report status = answer["status"];
  status["watch"] = stats["watch"];
  Report cache = stats["cache"];
  cache.erase("shards");
  const double uses = cache["hits"].get<double>() + cache["misses"].get<double>();
  const double hit_rate = uses > 0 ? cache["hits"].get<double>() / uses : 0;
  cache["hit_rate"] = hit_rate;
  status["cache"] = cache;

  const Reporter reporter(arguments);
  if (arguments.has("check")) return print_causes(reporter, status);
  const auto mebibytes = [](const Report& bytes) { return bytes.get<double>() / (1U << 20U); };
  reporter.line(
      fmt::format("{} on {}", status["root"].get<std::string>(), status["mount"].get<std::string>()));
  reporter.line(fmt::format("watch: {}, {} paths watched, {} polled",
                            stats["watch"]["mode"].get<std::string>(), stats["watch"]["watched"].dump(),
                            stats["watch"]["polled"].dump()));
  reporter.line(fmt::format("cache: {:.1f} of {:.1f} MiB, {} entries, {:.0f}% hits",
                            mebibytes(cache["bytes"]), mebibytes(cache["budget"]), cache["entries"].dump(),
                            100 * hit_rate));
  reporter.line(status["collections"].empty() ? "collections: none" : "collections:");
  for (const Report& collection : status["collections"]) {
    reporter.line(fmt::format("  {:<30} {:<6} {}", collection["name"].get<std::string>(),
                              collection["engine"].get<std::string>(),
                              collection.contains("error") ? collection["error"].get<std::string>()
                                                           : counted(collection["records"], "record")));
  }
  print_locks(reporter, status["locks"]);
  print_last_few(reporter, "refused saves", status["refusals"]);
  print_early_expiry(reporter, status["expired_early"]);
  print_last_few(reporter, "scratch files", status["scratch"]);
  print_last_few(reporter, "snapshots", status["snapshots"]);
  reporter.finish(status);
  const Report& left_out = status["left_out"];
  for (const Report& line : left_out) complain(line.get<std::string>());
  return left_out.empty() ? 0 : kExitFailure;
}

}  // namespace storhfs
