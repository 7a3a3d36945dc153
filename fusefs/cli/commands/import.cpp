#include <fmt/format.h>

#include "engine/bulk/import/importer.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/input.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/store_operands.h"
#include "fusefs/cli/terminal_user.h"
#include "fusefs/cli/usage_error.h"
#include "fusefs/save/write_options.h"

namespace storhfs {
namespace {

void import_rows(const Caller& user, Input& input, Importer& importer) {
  const std::uint64_t size = input.size();
  while (!importer.is_done()) {
    user.stop_if_interrupted();
    if (importer.wants_text()) {
      const Input::Piece piece = input.read_text(user);
      importer.add_text(piece.text);
      if (piece.is_last) importer.end_text(piece.problem);
    }
    importer.step(user);
    user.progress("importing", size > 0 ? input.position() : importer.counts().last_line, size);
  }
}

}  // namespace

int run_import(const Arguments& arguments) {
  const TerminalUser user;
  StoreOperands store(arguments, StoreOperands::Use::kAdds);
  store.workspace().history().name_own_operation("storhfs import");
  Input input(store.file());
  Destination destination = store.destination();
  constexpr std::uint64_t kMostWarnings = 10;
  std::uint64_t warnings = 0;
  const auto warn = [&](std::uint64_t line, const std::string& warning) {
    user.clear_progress();
    if (++warnings <= kMostWarnings) complain(fmt::format("warning: {}:{}: {}", input.name(), line, warning));
  };
  std::uint64_t kept = 0;
  const auto keep = [&](std::uint64_t line, const RecordId& id) {
    user.clear_progress();
    ++kept;
    complain(fmt::format("{}:{}: not stored, since someone has written or removed {} after the import began",
                         input.name(), line, id.text()));
  };
  Importer importer(destination, {warn, keep});
  std::optional<std::string> failure;
  try {
    import_rows(user, input, importer);
  } catch (const ContentError& error) {
    failure = reason_with_file(input.name(), error);
  } catch (const Error& error) {
    failure = error.what();
  }
  user.clear_progress();
  if (warnings > kMostWarnings)
    complain(fmt::format("warning: the same goes for {} more", warnings - kMostWarnings));
  const Reporter reporter(arguments);
  reporter.finish({{"stored", importer.counts().stored},
                   {"last_line", importer.counts().last_line},
                   {"in_doubt", importer.counts().in_doubt},
                   {"error", failure ? Report(*failure) : Report()}});
  if (!failure) {
    reporter.line(fmt::format("{}: stored {}", shown_path(destination.site().path()),
                              counted(importer.counts().stored, "record")));
    return kept > 0 ? kExitFailure : 0;
  }
  const std::string rest =
      importer.counts().in_doubt > 0
          ? fmt::format("up to {} after that may be stored too", counted(importer.counts().in_doubt, "row"))
          : "nothing after that is stored";
  complain(*failure + "; " +
           (importer.counts().stored == 0 && importer.counts().in_doubt == 0
                ? "nothing is stored"
                : fmt::format("stored {}, up to line {}; {}", counted(importer.counts().stored, "record"),
                              importer.counts().last_line, rest)));
  return kExitFailure;
}

}  // namespace storhfs
