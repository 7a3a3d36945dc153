#pragma once

#include "engine/history/history.h"

namespace storhfs {

/// Entries up to this time are too old. They count as gone in every collection, also where their chapter is
/// still there.
WallTime history_horizon(History& history);

/// A collection has lost its entries up to a time, before they were too old, to keep the history within its
/// size.
struct EarlyExpiry {
  std::string collection;
  WallTime up_to;
};

/// `directory` holds a collection's chapters.
std::optional<EarlyExpiry> early_expiry_in(const Directory& root, const std::string& directory);
/// Those that concern entries which would not be too old yet, by collection.
std::vector<EarlyExpiry> early_expiries(History& history);

/// The bytes of all chapters that this user can list.
std::uint64_t history_size(const Directory& root);

/// Removes the chapters that are too old. Until the rest fit, the collection with the most history then loses
/// its oldest chapter. The newest of all stays, and so does one that is in use or that this user may not
/// open. No other chapter goes in place of those.
void trim_history(History& history);

}  // namespace storhfs
