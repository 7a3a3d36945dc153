#pragma once

#include "tests/support/application.h"
#include "tests/support/open_file.h"

namespace storhfs::test {

/// A storh process that lives on between the pieces of PHP that it is given, and keeps their variables.
class StorhSession : Pinned {
 public:
  explicit StorhSession(const fs::path& root);

  [[nodiscard]] pid_t pid() const { return process_.pid(); }
  /// What `code` prints, and the message of what it throws.
  std::string ask(std::string code);
  /// Lets it exit, so that it takes its markers away.
  void end();

 private:
  TempDir scratch_;
  OpenFile input_;
  Process process_;
};

/// Stands for the application where there is no storh: a process that runs `script`, and then only lives.
class StandInUser : Pinned {
 public:
  StandInUser(const std::string& script, const fs::path& directory);

  [[nodiscard]] pid_t pid() const { return process_.pid(); }

  static constexpr const char* kLeavesMarker =
      "mkdir -p .storh/writers; touch .storh/writers/$$.0badc0de; chown -R --reference=. .storh";

 private:
  Process process_;
};

testing::Matcher<const std::string&> asks_to_restart(pid_t pid);

class BesideApplication : public ApplicationTest {
 protected:
  /// Runs a storhfs command that must succeed, and returns its standard error.
  std::string complaints_of(const std::string& arguments, const std::string& launcher = "") const;
  [[nodiscard]] std::string exported(const std::string& collection) const;
  /// Puts `bytes` in the store as a file of the application's.
  void plant(const fs::path& below_root, std::string_view bytes) const;

  /// No pid is this high.
  static constexpr const char* kDeadMarker = ".storh/writers/4194305.0badc0de";
};

}  // namespace storhfs::test
