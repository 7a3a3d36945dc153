#include "fusefs/tree/listing_hint.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <span>
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "engine/util/unique_fd.h"

namespace storhfs {

bool is_plain_ls(std::string_view command_line) {
  const auto words = split(command_line, '\0');
  if (words.empty() || base_name(words[0]) != "ls") return false;
  return std::ranges::all_of(std::span(words).subspan(1), [](std::string_view word) {
    return !word.starts_with('-') || word == "--" || word == "--color=never" ||
           word.find_first_not_of("1aAbCfmqQrUvx", 1) == std::string_view::npos;
  });
}

bool wants_names_only(const Caller& caller) {
  const UniqueFd file(::open(fmt::format("/proc/{}/cmdline", caller.thread()).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 4096> line{};
  const ssize_t size = file ? ::read(file.get(), line.data(), line.size()) : 0;
  return size > 0 && size < std::ssize(line) && is_plain_ls({line.data(), static_cast<std::size_t>(size)});
}

}  // namespace storhfs
