#pragma once

#include "engine/json/json_diff.h"
#include "fusefs/save/process_bases.h"

namespace storhfs {

/// What a process's sightings of a record mean for the bytes that it now hands over.
struct BaseChoice {
  enum class Kind : std::uint8_t {
    kNone,  ///< The bytes replace the record.
    kHeld,
    kDropped,  ///< There was a base, and its bytes are no longer held.
    kRestore,  ///< The process writes its base back on purpose, and so the bytes replace the record.
    kPutBack,  ///< The process puts its backup back after a refusal.
  };

  Kind kind = Kind::kNone;
  ContentPtr content;
  ContentPtr removed;
  /// Of the base, for kDropped and kRestore.
  std::uint64_t stamp = 0;
  /// For an editor: fields that go back to values from before a version that it may have loaded.
  std::vector<FieldPath> doubtful;
};

/// How the bytes reach the record's name.
enum class Route : std::uint8_t { kWritten, kRenamedByWriter, kRenamedByAnother };

/// `offered` is when the bytes were handed over, before any wait for the lock. docs/editing.md has these
/// rules in words.
BaseChoice choose_base(const Sightings& seen, std::string_view command, std::string_view bytes, Route route,
                       Instant offered);

}  // namespace storhfs
