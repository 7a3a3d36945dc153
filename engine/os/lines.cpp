#include "engine/os/lines.h"

#include <fmt/format.h>
#include "engine/os/limits.h"
#include "engine/util/error.h"

namespace storhfs {

std::uint64_t scan_lines(const File& file, std::uint64_t offset,
                         FunctionRef<void(std::string_view line, bool whole)> visit) {
  std::string buffer(std::size_t{4} << 10U, '\0');  // Often there is only one new line.
  while (true) {
    std::string_view rest(buffer.data(), file.read_at(offset, buffer));
    const bool last = rest.size() < buffer.size();
    for (auto end = rest.find('\n'); end != std::string_view::npos; end = rest.find('\n')) {
      visit(rest.substr(0, end), true);
      rest.remove_prefix(end + 1);
      offset += end + 1;
    }
    if (last) {
      if (!rest.empty()) visit(rest, false);
      return offset;
    }
    if (rest.size() >= os_limits::kLongestLine)
      throw Error(EFBIG, fmt::format("{} has a line of more than 2 GiB at offset {}", file.path(), offset));
    if (rest.size() == buffer.size() || buffer.size() < os_limits::kLinesBuffer)
      buffer.resize(std::max(os_limits::kLinesBuffer, 2 * buffer.size()));
  }
}

std::uint64_t for_each_line(const File& file, std::uint64_t offset, bool with_tail,
                            FunctionRef<void(std::string_view)> visit) {
  return scan_lines(file, offset, [&](std::string_view line, bool whole) {
    if (whole || with_tail) visit(line);
  });
}

}  // namespace storhfs
