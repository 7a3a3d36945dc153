#include "engine/query/export.h"
#include <fmt/format.h>
#include <set>
#include <utility>
#include "engine/json/json_error.h"
#include "engine/store/store.h"
#include "engine/util/mutex.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/logging.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/store_operands.h"
#include "fusefs/cli/terminal_user.h"
#include "fusefs/cli/usage_error.h"

namespace storhfs {
namespace {

/// What the reading threads have met, each text once.
class Problems {
 public:
  void add(std::string text) {
    const Lock lock(mutex_);
    texts_.insert(std::move(text));
  }

  std::set<std::string> take() {
    const Lock lock(mutex_);
    return std::exchange(texts_, {});
  }

 private:
  Mutex mutex_;
  std::set<std::string> texts_ GUARDED_BY(mutex_);
};

}  // namespace

int run_export(const Arguments& arguments) {
  const StoreOperands operands(arguments);
  const Site site = operands.site();
  if (!site.state_number())
    throw Error(EINVAL, fmt::format("{0} is a queue; name one of its states, such as {1}",
                                    shown_path(site.collection), join_path(site.collection, "pending")));
  Log log(make_logger(LogLevel::kOff, "", true));
  Store store(operands.root().os(), log, operands.root_path(), {WatchMode::kNone});
  Problems problems;
  store.workspace().findings().observe([&](const std::string& damage) { problems.add(damage); });
  const auto skipped = [&](const RecordId& id, const Error& error) {
    problems.add(reason_with_file(join_path(site.collection, id.file_name()), error) + " (left out)");
  };
  const RecordSource source{store.open(site, store.watcher().make_set(store.root(), {})), &store.os(),
                            skipped};
  std::vector<RecordId> ids = source.ids();
  const std::size_t total = ids.size();
  Export records(source, std::move(ids), {});
  // It only reads, so a signal may end it at once, even while it waits for a pipe.
  const TerminalUser user(TerminalUser::Signals::kEndAtOnce);
  for (std::string piece; !(piece = records.next()).empty();) {
    if (std::fwrite(piece.data(), 1, piece.size(), stdout) != piece.size() || std::fflush(stdout) != 0)
      throw Error::from_os(errno, "write to", "standard output");
    if (::isatty(STDOUT_FILENO) == 0) user.progress("exporting", records.done(), total);
  }
  user.clear_progress();

  const std::set<std::string> met = problems.take();
  for (const std::string& problem : met) complain(problem);
  return met.empty() ? 0 : kExitFailure;
}

}  // namespace storhfs
