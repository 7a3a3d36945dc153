#include "fusefs/cli/other_formats.h"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <cerrno>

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

void refuse_other_formats(std::string_view name, std::string_view start) {
  if (const OtherFormat* format = format_of(start))
    throw Error(EBADMSG, fmt::format("{} is {}, and not JSON; convert it with: {} | storhfs import …", name,
                                     format->description, format->converter));
}

}  // namespace storhfs
