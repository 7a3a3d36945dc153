#include "fusefs/cli/report.h"

#include <fmt/format.h>

#include <cstdio>
#include <tuple>

#include "engine/util/text.h"

namespace storhfs {

void Reporter::line(std::string_view text) const {
  if (!as_json_) fmt::print("{}\n", printable(text));
}

void Reporter::finish(const Report& report) const {
  if (as_json_) fmt::print("{}\n", report.dump(2, ' ', true, Report::error_handler_t::replace));
}

// fmt::print would throw if standard error is a closed pipe, and so end the work.
void complain(std::string_view text) {
  std::ignore = std::fputs(("storhfs: " + printable(text) + '\n').c_str(), stderr);
}

}  // namespace storhfs
