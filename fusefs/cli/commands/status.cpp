#include <fmt/format.h>
#include "engine/os/process.h"
#include "engine/util/text.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/input.h"
#include "fusefs/cli/mount_table.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/usage_error.h"

namespace storhfs {
namespace {

Report read_report(const std::string& mount_point, const std::string& name) {
  return Report::parse(Input(mount_point + "/.storhfs/" + name).read_all(Caller(), UINT64_MAX));
}

void print_last_few(const Reporter& reporter, std::string_view title, const Report& items) {
  constexpr std::size_t kFew = 10;
  reporter.line(items.size() > kFew ? fmt::format("{}: {}, of which the last {}", title, items.size(), kFew)
                                    : fmt::format("{}:{}", title, items.empty() ? " none" : ""));
  for (std::size_t number = items.size() - std::min(items.size(), kFew); number < items.size(); ++number)
    reporter.line("  " + items[number].get<std::string>());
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

/// A daemon of an earlier release tells only what is left out, or not even that.
int print_causes(const Reporter& reporter, const Report& status) {
  const Report causes = status.value("attention", status.value("left_out", Report::array()));
  for (const Report& cause : causes) reporter.line(cause.get<std::string>());
  reporter.finish(status);
  return causes.empty() ? 0 : kExitFailure;
}

}  // namespace

int run_status(const Arguments& arguments) {
  const std::string mount_point = require_mount(arguments.operands()[0]);
  if (is_dead(mount_point))
    throw Error(ENOTCONN, fmt::format("the daemon of {0} has died; clear the mount with: storhfs unmount {0}",
                                      arguments.operands()[0]));
  const Report stats = read_report(mount_point, "stats");
  Report status = {{"mount", mount_point}};
  status.update(read_report(mount_point, "status"));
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
  reporter.line(fmt::format("{} on {}", status["root"].get<std::string>(), mount_point));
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
  if (status.contains("locks")) print_locks(reporter, status["locks"]);
  print_last_few(reporter, "refused saves", status["refusals"]);
  print_last_few(reporter, "scratch files", status["scratch"]);
  print_last_few(reporter, "snapshots", status["snapshots"]);
  reporter.finish(status);
  // A daemon of an earlier release does not say.
  const Report left_out = status.value("left_out", Report::array());
  for (const Report& line : left_out) complain(line.get<std::string>());
  return left_out.empty() ? 0 : kExitFailure;
}

}  // namespace storhfs
