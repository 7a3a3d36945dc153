#pragma once

#include "fusefs/cli/backup/rsync_options.h"
#include "fusefs/cli/child_process.h"

namespace storhfs {

/// What rsync exits with if it has copied only some files,
inline constexpr int kExitPartial = 23;
/// and if it cannot write to its destination.
inline constexpr int kExitCannotWrite = 11;

/// Runs rsync.
class Rsync {
 public:
  using Words = RsyncOptions::Words;
  struct Call {
    /// Each list in turn.
    std::vector<Words> options;
    /// The source and the destination.
    Words paths;
    /// If set, rsync goes over these paths from the source, and no others.
    std::optional<Words> only;
  };
  struct Result {
    int status = 0;
    std::string output;
  };

  Rsync(const Caller& user, Os& os) : user_(&user), os_(&os) {}

  /// Each later run keeps this descriptor open, in case it outlives us.
  void share_lock(int descriptor) { locks_.push_back(descriptor); }
  /// What it prints goes to the user. Throws ProgramFailed.
  void run(const Call& call) const;
  /// For a question. Throws ProgramFailed, with what it has said, unless the status is 0 or kExitPartial.
  [[nodiscard]] Result ask(const Call& call) const;

 private:
  [[nodiscard]] int status_of(const Call& call, const File* output, const File* errors) const;

  const Caller* user_;
  Os* os_;
  std::vector<int> locks_;
};

/// A name as it is, in a filter rule that starts at the top.
std::string anchored_pattern(std::string_view path);
/// rsync prints a byte that is not plain as \#ooo, and so too a backslash that would look like that.
std::string unescaped_name(std::string_view text);

}  // namespace storhfs
