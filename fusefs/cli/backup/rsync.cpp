#include "fusefs/cli/backup/rsync.h"

#include <fmt/format.h>
#include <charconv>

#include "engine/os/temporary_file.h"

namespace storhfs {

int Rsync::status_of(const Call& call, const File* output, const File* errors) const {
  ChildProcess child{.words = {"rsync"}, .output = output, .errors = errors, .locks = locks_};
  for (const Words& words : call.options) child.words.insert(child.words.end(), words.begin(), words.end());
  std::optional<File> list;
  if (call.only) {
    std::string paths;
    // It sets the top directory's times only if the paths start so.
    for (const std::string& path : *call.only) (paths += "./" + path) += '\0';
    child.input = &list.emplace(make_temporary_file(*os_, "the list for rsync"));
    child.input->write_at(0, paths);
    child.words.insert(child.words.end(), {"--from0", "--files-from=-"});
  }
  child.words.emplace_back("--");
  child.words.insert(child.words.end(), call.paths.begin(), call.paths.end());
  return child.run(*user_);
}

void Rsync::run(const Call& call) const {
  if (const int status = status_of(call, nullptr, nullptr); status != 0)
    throw ProgramFailed(status, fmt::format("rsync ended with status {}", status));
}

Rsync::Result Rsync::ask(const Call& call) const {
  const File output = make_temporary_file(*os_, "rsync's output");
  const File errors = make_temporary_file(*os_, "rsync's output");
  const int status = status_of(call, &output, &errors);
  if (status == 0 || status == kExitPartial) return {status, output.read_start(output.stat().size)};
  const std::string said = errors.read_start(errors.stat().size);
  std::ignore = std::fwrite(said.data(), 1, said.size(), stderr);
  throw ProgramFailed(status, fmt::format("rsync ended with status {}", status));
}

std::string anchored_pattern(std::string_view path) {
  // A backslash is an escape only in a pattern that has a wildcard.
  if (path.find_first_of("*?[") == std::string_view::npos) return '/' + std::string(path);
  std::string pattern = "/";
  for (const char letter : path) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

std::string unescaped_name(std::string_view text) {
  constexpr std::size_t kEscapeSize = 5;
  std::string name;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool is_escape = text.size() >= kEscapeSize && text.starts_with("\\#") &&
                           std::from_chars(text.begin() + 2, text.begin() + kEscapeSize, byte, 8).ptr ==
                               text.begin() + kEscapeSize;
    name += is_escape ? static_cast<char>(byte) : text.front();
    text.remove_prefix(is_escape ? kEscapeSize : 1);
  }
  return name;
}

}  // namespace storhfs
