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
  try {
    input.for_each_row(user, WriteOptions().max_record_size, [&](TextPosition start, std::string_view row) {
      importer.add(start, row);
      user.progress("importing", size > 0 ? input.position() : start.line, size);
    });
  } catch (const Error& error) {
    if (error.code() != EINTR) importer.flush();
    throw;
  }
  importer.flush();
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
  Importer importer(destination, user, store.root().os(),
                    [&](std::uint64_t line, const std::string& warning) {
                      user.clear_progress();
                      if (++warnings <= kMostWarnings)
                        complain(fmt::format("warning: {}:{}: {}", input.name(), line, warning));
                    });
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
  reporter.finish({{"stored", importer.stored()},
                   {"last_line", importer.last_line()},
                   {"in_doubt", importer.in_doubt()},
                   {"error", failure ? Report(*failure) : Report()}});
  if (!failure) {
    reporter.line(fmt::format("{}: stored {}", shown_path(destination.site().path()),
                              counted(importer.stored(), "record")));
    return 0;
  }
  const std::string rest = importer.in_doubt() > 0 ? fmt::format("up to {} after that may be stored too",
                                                                 counted(importer.in_doubt(), "row"))
                                                   : "nothing after that is stored";
  complain(*failure + "; " +
           (importer.stored() == 0 && importer.in_doubt() == 0
                ? "nothing is stored"
                : fmt::format("stored {}, up to line {}; {}", counted(importer.stored(), "record"),
                              importer.last_line(), rest)));
  return kExitFailure;
}

}  // namespace storhfs
