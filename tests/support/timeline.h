#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "tests/support/files.h"

namespace storhfs::test::concurrent {

/// A reading of the one counter that all writers share.
using Tick = std::uint64_t;

constexpr std::array<const char*, 2> kCollections = {"pages", "archive"};
/// Actors 0 and 1 are the mounts.
constexpr std::size_t kApplication = 2;

enum class Act : std::uint8_t {
  kSave,        ///< Open, write, close.
  kSyncedSave,  ///< With an fsync before the close.
  kBrokenSave,
  kAppend,
  kRenameOnto,  ///< A scratch file onto the record's name.
  kUnlink,
  kMoveAcross,  ///< To the other collection.
  kMoveAside,   ///< To a scratch name.
  kPut,         ///< The application's.
  kDelete,      ///< The application's; ENOENT if it found nothing.
};

/// One operation on one record, as its caller saw it.
struct Event {
  Act act;
  std::size_t actor;
  std::size_t collection = 0;
  std::string bytes;                 ///< One line, which no other event has.
  std::optional<std::string> found;  ///< What the application replaced or deleted.
  Tick start = 0;
  Tick opened = 0;  ///< After the open; without a draft, `end`.
  Tick commit = 0;  ///< Before the fsync or close; without a draft, `start`.
  Tick end = 0;
  int error = 0;             ///< The first errno. With 0 it is acknowledged.
  bool handed_over = false;  ///< The mount was given all of a draft's bytes.
  bool writes_over = false;  ///< Opened without O_TRUNC, so it holds the version that it found.
};

/// All that was done to one id in both collections, and what was on disk once both mounts were synced.
struct Timeline {
  std::array<bool, 2> batches{};  ///< Which mounts have commit=batch.
  std::vector<Event> events;
  std::array<std::optional<std::string>, 2> stored;
  Names scratch;   ///< The files' bytes.
  Names rejected;  ///< Likewise.
  /// What the entries of storhfs's own history left in each collection.
  std::array<Names, 2> recorded;
};

std::string describe(const Event& event);
std::string describe(const Timeline& timeline);

}  // namespace storhfs::test::concurrent
