#include "fusefs/cli/input.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/stat.h>
#include "engine/json/encoding.h"
#include "engine/json/json_error.h"

namespace storhfs {

Input::Input(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      file_(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (!file_) throw Error::from_os(errno, "open", name_);
}

std::uint64_t Input::size() const {
  struct stat raw{};
  return ::fstat(file_.get(), &raw) == 0 && S_ISREG(raw.st_mode) ? static_cast<std::uint64_t>(raw.st_size)
                                                                 : 0;
}

std::string Input::read_some(const Caller& caller) {
  constexpr int kMillisecondsBetweenLooks = 50;
  pollfd source{file_.get(), POLLIN, 0};
  do caller.stop_if_interrupted();
  while (::poll(&source, 1, kMillisecondsBetweenLooks) == 0);
  std::string bytes(std::size_t{64} << 10U, '\0');
  const ssize_t count = ::read(file_.get(), bytes.data(), bytes.size());
  if (count < 0) throw Error::from_os(errno, "read", name_);
  bytes.resize(static_cast<std::size_t>(count));
  position_ += bytes.size();
  return bytes;
}

std::string Input::read_all(const Caller& caller, std::uint64_t limit) {
  std::string bytes;
  for (std::string piece; !(piece = read_some(caller)).empty();) {
    bytes += piece;
    if (bytes.size() > limit)
      throw Error(EFBIG, fmt::format("{} is larger than the limit of {} bytes", name_, limit));
  }
  return bytes;
}

void Input::for_each_line(const Caller& caller, std::uint64_t limit,
                          FunctionRef<void(std::uint64_t, std::string_view)> visit) {
  Utf8Converter converter;
  std::string line;
  std::uint64_t number = 1;
  const auto end_line = [&] {
    // Files that were joined with cat have a byte-order mark each.
    const std::string_view text = std::string_view(line).substr(line.starts_with("\xef\xbb\xbf") ? 3 : 0);
    if (text.find_first_not_of(" \t\v\f\x1a") != std::string_view::npos) visit(number, text);
    line.clear();
    ++number;
  };
  char previous = '\0';
  for (bool more = true; more;) {
    const std::string piece = read_some(caller);
    more = !piece.empty();
    for (const char byte : converter.convert(piece, !more)) {
      if (byte == '\r' || (byte == '\n' && previous != '\r')) end_line();
      if (byte != '\r' && byte != '\n') line += byte;
      if (line.size() > limit)
        throw Error(
            EFBIG, fmt::format("{}:{}: the line is longer than the limit of {} bytes", name_, number, limit));
      previous = byte;
    }
    if (!converter.problem().empty())
      throw ContentError({number, TextPosition::of(line, line.size()).column}, converter.problem());
  }
  end_line();
}

}  // namespace storhfs
