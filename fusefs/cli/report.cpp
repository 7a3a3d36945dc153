#include "fusefs/cli/report.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstdio>
#include <tuple>
#include <utility>

#include "engine/util/text.h"

namespace storhfs {

std::string json_text(const Report& value, int indent) {
  return value.dump(indent, ' ', true, Report::error_handler_t::replace);
}

Error output_error(int code) { return Error::from_os(code, "write to", "standard output"); }

void Reporter::line(std::string_view text) const {
  if (!as_json_) fmt::print("{}\n", printable(text));
}

void Reporter::finish(const Report& report) const {
  if (as_json_) fmt::print("{}\n", json_text(report, 2));
}

// fmt::print would throw if standard error is a closed pipe, and so end the work.
void complain(std::string_view text) {
  std::ignore = std::fputs(("storhfs: " + printable(text) + '\n').c_str(), stderr);
}

void Printer::line(std::string_view text) { write(printable(text) + '\n'); }

void Printer::complain(std::string_view text) {
  flush();
  storhfs::complain(text);
}

void Printer::flush() {
  const std::string text = std::exchange(unwritten_, {});
  if (failure_ != 0 || text.empty()) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) return;
  failure_ = errno;
  std::clearerr(stdout);  // The caller decides whether it counts.
}

}  // namespace storhfs
