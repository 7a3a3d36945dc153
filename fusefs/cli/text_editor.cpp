#include "fusefs/cli/text_editor.h"

#include <unistd.h>
#include <csignal>
#include <filesystem>

#include "engine/os/directory.h"
#include "engine/util/path.h"
#include "engine/util/scope_exit.h"
#include "fusefs/cli/child_process.h"
#include "fusefs/cli/input.h"

namespace storhfs {
namespace {

/// The variables may have arguments, as in `code --wait`. The path is no part of the script.
constexpr const char* kEditorScript = R"(trap : INT QUIT; eval "${VISUAL:-${EDITOR:-vi}}" '"$1"')";

/// Returns whether it succeeded.
bool run_editor(const std::string& path) {
  // The terminal sends Ctrl-C to the editor and to us alike, and it is the editor's to deal with.
  const auto on_interrupt = std::signal(SIGINT, [](int) {});
  const auto on_quit = std::signal(SIGQUIT, [](int) {});
  const ScopeExit restore([&] {
    std::ignore = std::signal(SIGINT, on_interrupt);
    std::ignore = std::signal(SIGQUIT, on_quit);
  });
  return ChildProcess{{"/bin/sh", "-c", kEditorScript, "storhfs", path}}.run(Caller()) == 0;
}

}  // namespace

EditedFile::EditedFile(const std::string& name) {
  std::string directory =
      std::filesystem::absolute(std::filesystem::temp_directory_path()) / "storhfs-edit-XXXXXX";
  if (::mkdtemp(directory.data()) == nullptr) throw Error::from_os(errno, "create", directory);
  path_ = join_path(directory, name);
}

EditedFile::~EditedFile() {
  std::error_code ignored;
  if (!is_kept_) std::filesystem::remove_all(parent_path(path_), ignored);
}

EditedFile::Session EditedFile::edit(std::string_view text) const {
  Os os;
  const Directory directory = Directory::open_root(os, std::string(parent_path(path_)));
  // The file may hold the only copy of the user's work, so a full disk must not cut it short.
  const std::string name(base_name(path_));
  directory.open_file(name + ".new", O_WRONLY | O_CREAT | O_TRUNC, S_IRUSR | S_IWUSR).write_at(0, text);
  directory.rename(name + ".new", directory, name);
  const bool succeeded = run_editor(path_);
  return {Input(path_).read_all(Caller(), std::uint64_t{1} << 30U), !succeeded};
}

}  // namespace storhfs
