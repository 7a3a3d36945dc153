#pragma once

#include <cstdint>

#include "engine/util/function_ref.h"
#include "engine/util/pinned.h"
#include "engine/util/time.h"

namespace storhfs {

enum class OsCall : std::uint8_t {
  kOpen,
  kStat,
  kList,
  kRead,
  kWatch,
  kLock,
  kWrite,
  kTruncate,
  kSetAttributes,
  kSync,
  kSyncFilesystem,
  kMakeEntry,
  kRename,
  kRemove,
};

/// Places at which a test can stop the code, to play a race exactly.
enum class Point : std::uint8_t {
  /// A batch's files are written, and storh's lock is not yet taken.
  kBatchPrestaged,
  /// Under the lock, a batch's user has had the last word on each mutation. None is committed yet.
  kBatchConfirmed,
  /// A save has been judged against the stored record, and is not yet committed or batched.
  kSaveJudged,
  /// The version to be removed has been read, and copied if it is moved aside. The removal is not yet
  /// pending.
  kRemovalRead,
  /// The version to be moved to another collection has been read, and no lock is taken yet.
  kMoveRead,
  /// A lookup has a record's attributes, and has not yet made the node.
  kRecordFound,
};

/// The one seam between the engine and the operating system. Tests override it to count calls, to make
/// them fail, and to move the clock.
class Os : Pinned {
 public:
  Os() = default;
  virtual ~Os() = default;

  /// Runs `syscall`, which acts on `fd` and follows libc's convention. Returns its result, or -errno.
  virtual long call(OsCall what, int fd, FunctionRef<long()> syscall);

  virtual void reach(Point /*point*/) {}

  /// How many threads one job may be spread over.
  [[nodiscard]] virtual std::size_t threads() const;

  [[nodiscard]] virtual Instant now() const { return std::chrono::steady_clock::now(); }
  [[nodiscard]] virtual WallTime wall_time() const { return std::chrono::system_clock::now(); }
};

}  // namespace storhfs
