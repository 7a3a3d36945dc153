#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "tests/support/files.h"

namespace storhfs::test {

struct Finished {
  int status;          ///< As a shell reports it.
  std::string output;  ///< Both streams.
};

/// A bash script that runs beside the test, and is killed if it outlives this object.
class Process : Pinned {
 public:
  explicit Process(const std::string& script, const fs::path& directory = "/");
  ~Process();

  [[nodiscard]] pid_t pid() const { return pid_; }
  [[nodiscard]] bool running();
  [[nodiscard]] std::string output() const { return read_file(scratch_ / "output"); }
  void signal(int number);
  Finished wait();

 private:
  bool reap(int flags);
  bool ends_within(std::chrono::milliseconds time);

  TempDir scratch_;
  pid_t pid_ = -1;
  std::optional<int> status_;
};

Finished run(const std::string& script, const fs::path& directory = "/");
/// For a destructor. The script may fail.
void clean_up(const char* script, const fs::path& directory) noexcept;
/// The output of a script that must succeed.
std::string output_of(const std::string& script, const fs::path& directory = "/");
/// One word for the shell.
std::string word(const std::string& text);
/// The storhfs binary, as a word.
std::string program();
bool is_sanitized();
/// Fewer under a sanitizer, where each takes several times as long.
std::size_t rounds(std::size_t usual);
/// Empty if unset.
std::string environment(const char* name);

/// Whether `condition` came to hold within half a minute. An exception counts as not yet.
bool eventually(const std::function<bool()>& condition);
/// The errno that `action` throws; 0 if it does not.
int errno_of(const std::function<void()>& action);

}  // namespace storhfs::test
