#include "fusefs/cli/report.h"

#include <fmt/format.h>
#include "engine/util/text.h"

namespace storhfs {

void Reporter::line(std::string_view text) const {
  if (!as_json_) fmt::print("{}\n", printable(text));
}

void Reporter::finish(const Report& report) const {
  if (as_json_) fmt::print("{}\n", report.dump(2, ' ', true, Report::error_handler_t::replace));
}

void complain(std::string_view text) { fmt::print(stderr, "storhfs: {}\n", printable(text)); }

}  // namespace storhfs
