#include "fusefs/cli/input.h"

#include <fmt/format.h>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <algorithm>
#include <array>
#include <cerrno>

#include "engine/json/encoding.h"
#include "engine/json/json_error.h"
#include "engine/util/error.h"

namespace storhfs {
namespace {

struct OtherFormat {
  std::string_view mark;
  std::string_view description;
  std::string_view converter;
};

constexpr auto kMarkedFormats = std::to_array<OtherFormat>({
    {"\x1f\x8b", "compressed with gzip", "gzip -dc FILE"},
    {"\xfd"
     "7zXZ",
     "compressed with xz", "xz -dc FILE"},
    {"\x28\xb5\x2f\xfd", "compressed with zstd", "zstd -dc FILE"},
    {"BZh", "compressed with bzip2", "bzip2 -dc FILE"},
    {"PK\x03\x04", "a zip archive", "unzip -p FILE"},
    {"SQLite format 3", "an SQLite database", "sqlite3 -json FILE 'select * from TABLE'"},
});

/// By the separator in their first line.
constexpr auto kTableFormats = std::to_array<OtherFormat>({
    {"\t", "a table with tabs", "mlr --itsv --ojsonl cat FILE"},
    {";", "CSV with semicolons", "mlr --icsv --ifs ';' --ojsonl cat FILE"},
    {",", "CSV", "mlr --icsv --ojsonl cat FILE"},
});

const OtherFormat* format_of(std::string_view start) {
  const auto* marked = std::ranges::find_if(
      kMarkedFormats, [&](const OtherFormat& each) { return start.starts_with(each.mark); });
  if (marked != kMarkedFormats.end()) return marked;
  std::string_view line = start.substr(0, start.find_first_of("\r\n"));
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  if (line.starts_with('/') || line.find_first_of("{[") != std::string_view::npos) return nullptr;
  const auto* table = std::ranges::find_if(
      kTableFormats, [&](const OtherFormat& each) { return line.find(each.mark) != std::string_view::npos; });
  return table != kTableFormats.end() ? table : nullptr;
}

}  // namespace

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
  constexpr timespec kBetweenLooks{0, 50'000'000};
  pollfd source{file_.get(), POLLIN, 0};
  do caller.stop_if_interrupted();
  while (::ppoll(&source, 1, &kBetweenLooks, nullptr) <= 0);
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

Input::Piece Input::read_text(const Caller& caller) {
  constexpr std::size_t kEnough = std::size_t{256} << 10U;
  Piece piece;
  pollfd source{file_.get(), POLLIN, 0};
  for (bool waits = std::exchange(has_begun_, true);
       !piece.is_last && piece.text.size() < kEnough && (waits || ::poll(&source, 1, 0) > 0); waits = false) {
    const bool is_start = position_ == 0;
    const std::string bytes = read_some(caller);
    piece.text += converter_.convert(bytes, bytes.empty());
    if (is_start) refuse_other_formats(name_, piece.text);
    piece.problem = converter_.problem();
    piece.is_last = bytes.empty() || !piece.problem.empty();
  }
  return piece;
}

void refuse_other_formats(std::string_view name, std::string_view start) {
  if (const OtherFormat* format = format_of(start))
    throw Error(EBADMSG, fmt::format("{} is {}, and not JSON; convert it with: {} | storhfs import …", name,
                                     format->description, format->converter));
}

}  // namespace storhfs
