#pragma once

#include <functional>
#include <vector>

#include "engine/query/field_cache.h"
#include "engine/store/store.h"
#include "fusefs/save/saves.h"
#include "fusefs/tree/metadata_cache.h"
#include "fusefs/vfs/kernel_state.h"
#include "fusefs/vfs/node.h"
#include "fusefs/vfs/read_ahead.h"

namespace storhfs {

class DirectoryNode;

/// A name that the mount gives a meaning of its own.
struct ReservedName {
  enum class Scope : std::uint8_t { kEverywhere, kRoot, kTopOfSnapshot };

  std::string_view name;
  Scope scope = Scope::kEverywhere;
  /// Empty for a name that is only kept free.
  std::function<std::optional<Entry>(DirectoryNode& directory, const Caller& caller, std::string_view name)>
      lookup;
};

using ReservedNames = std::vector<ReservedName>;

/// What a volume may keep of what it has read.
struct RecordCaches {
  FieldBudget& fields;
  MetadataCache* metadata = nullptr;
  ReadAhead* read_ahead = nullptr;
  /// For attributes. Empty for the default.
  std::optional<Duration> ttl;
};

/// A root as the mount shows it: the live store, or a snapshot. A snapshot is a volume without saves.
struct Volume {
  Store& store;
  /// Its path in the mount.
  std::string shown_at;
  KernelState& kernel;
  Scheduler& scheduler;
  const ReservedNames& reserved_names;
  RecordCaches caches;
  Saves* saves = nullptr;
  /// Of the records in its directories.
  Presentation presentation;
  /// The kernel then sends no writes, and we must begin none either.
  bool is_read_only = false;
  /// For a snapshot that is to be copied. Records then show as they are stored, and a collection's directory
  /// keeps out whomever its hidden directories do.
  bool is_for_copying = false;

  /// Throws EROFS.
  [[nodiscard]] Saves& writable() const;
  /// How long attributes may be trusted; empty for as long as no event comes.
  [[nodiscard]] std::optional<Duration> ttl(bool polled) const;
  /// The root at `below` in this one's, to be shown at `at`.
  [[nodiscard]] std::shared_ptr<const Volume> snapshot(const std::string& below, std::string at,
                                                       bool for_copying = false) const;
};

}  // namespace storhfs
