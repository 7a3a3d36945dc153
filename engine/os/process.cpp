#include "engine/os/process.h"

#include "engine/util/text.h"

#include <fmt/format.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>
#include <fstream>

namespace storhfs {

bool same_process(pid_t left, pid_t right) {
  if (left <= 0 || right <= 0) return false;
  return left == right || ::access(fmt::format("/proc/{}/task/{}", left, right).c_str(), F_OK) == 0;
}

bool is_being_killed(pid_t thread) {
  // As proc(5) numbers them. The fields from the third on follow the command's name, which may hold anything.
  constexpr std::size_t kFlagsField = 9;
  constexpr std::size_t kExitCodeField = 52;
  constexpr unsigned kExiting = 0x4;
  constexpr unsigned kSignalBits = 0x7f;
  std::string text;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", thread)), text, '\0');
  const auto fields = split(std::string_view(text).substr(std::min(text.rfind(')'), text.size())), ' ');
  const auto field = [&](std::size_t number) {
    unsigned value = 0;
    if (number - 2 < fields.size())
      std::from_chars(fields[number - 2].begin(), fields[number - 2].end(), value);
    return value;
  };
  return (field(kFlagsField) & kExiting) != 0 && (field(kExitCodeField) & kSignalBits) != 0;
}

void for_each_held_file(FunctionRef<void(pid_t, const std::string&, const std::string&)> visit) {
  namespace files = std::filesystem;
  std::error_code gone;  // Processes come and go, and not all are ours to look at.
  const auto entries_of = [&](const files::path& directory) {
    std::vector<files::path> paths;
    for (files::directory_iterator at(directory, gone); !gone && at != files::directory_iterator();
         at.increment(gone))
      paths.push_back(at->path());
    return paths;
  };
  const files::path self = files::read_symlink("/proc/self", gone);
  for (const files::path& process : entries_of("/proc")) {
    const auto pid = parse_number<pid_t>(process.filename().string());
    if (!pid || process.filename() == self) continue;
    std::vector<files::path> links = entries_of(process / "fd");
    links.push_back(process / "cwd");
    for (const files::path& link : links) visit(*pid, link, files::read_symlink(link, gone));
  }
}

bool proc_is_of_our_namespace() {
  std::error_code missing;
  return std::filesystem::read_symlink("/proc/self", missing) == std::to_string(::getpid());
}

}  // namespace storhfs
