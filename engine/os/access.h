#pragma once

#include <unistd.h>
#include <string>

#include "engine/os/caller.h"
#include "engine/os/directory.h"
#include "engine/os/ownership.h"
#include "engine/util/error.h"

namespace storhfs {

// The one place that says what a caller may do. The kernel checks the modes that the mount shows; this checks
// the store itself, with the directories that the mount hides, and ACLs. Rights are R_OK, W_OK and X_OK.

/// A denial that one of the caller's groups might have lifted.
class GroupsUnknown : public Error {
 public:
  static constexpr std::string_view kCause =
      "storhfs runs in another pid namespace than the caller, and so cannot know their supplementary groups";

  explicit GroupsUnknown(const std::string& denial) : Error(EACCES, denial + "; " + std::string(kCause)) {}
};

/// Whether the backing filesystem checks this caller by itself, or would not check them at all.
bool needs_no_check(const Caller& caller);

/// If the caller's groups are unknown, only what they would have with any.
bool has_access(const Caller& caller, const Ownership& owner, unsigned rights);

// These throw EACCES, or EPERM where the system would.

/// `what` is for the reason.
void require_access(const Caller& caller, const Ownership& owner, unsigned rights, std::string_view what);
/// To walk from `root` to `path`, and have `rights` on it. The walk ends without complaint where the path
/// does.
void require_access(const Caller& caller, const Directory& root, const std::string& path, unsigned rights);
/// To make entries in `directory`, or where it would have to be made.
void require_write_in(const Caller& caller, const Directory& root, std::string directory);
/// To make, replace or remove the entry at `path`.
void require_replace(const Caller& caller, const Directory& root, const std::string& path);
/// To remove what is at `path`, with all below it.
void require_remove_tree(const Caller& caller, const Directory& root, const std::string& path);
/// To list `path` and the directories below it, and to read the files in them.
void require_read_tree(const Caller& caller, const Directory& root, const std::string& path);
/// To chmod, chown, setfacl or touch what is at `path`, if anything is.
void require_change(const Caller& caller, const Directory& root, const std::string& path,
                    const AttributeChange& change);
/// Only the part for owner, mode and ACL, of a file that need not exist yet.
void require_change_of_rights(const Caller& caller, const FileStat& stat, const AttributeChange& change,
                              std::string_view what);

bool may_access(const Caller& caller, const Directory& root, const std::string& path, unsigned rights);

}  // namespace storhfs
