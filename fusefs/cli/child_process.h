#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/os/caller.h"
#include "engine/os/file.h"

namespace storhfs {

/// A failure after which the command exits with a status of another program's.
class ProgramFailed : public Error {
 public:
  ProgramFailed(int status, const std::string& reason) : Error(EIO, reason), status_(status) {}
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

struct ChildProcess {
  std::vector<std::string> words;
  /// Empty for ours.
  std::string directory;
  // Null for ours.
  const File* input = nullptr;
  const File* output = nullptr;
  const File* errors = nullptr;
  /// Descriptors that it keeps open, so that their locks last for as long as it does.
  std::vector<int> locks;

  /// Returns its status, as a shell reports it. If `user` gives up, it ends the process and throws EINTR.
  [[nodiscard]] int run(const Caller& user) const;
};

}  // namespace storhfs
