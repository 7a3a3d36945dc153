#pragma once

#include <span>
#include <vector>

#include "engine/format/record_id.h"
#include "engine/history/packing.h"

namespace storhfs {

/// The order in which storh reads a log or hands out jobs, which a directory cannot show.
///
/// Most records come in id order, so it keeps only the runs that do. A run names its ends and no count, and
/// so stays right if a record is missing from a copy.
struct RecordOrder {
  /// All records from `first` to `last`, in id order.
  struct Run {
    RecordId first;
    RecordId last;
  };
  /// Empty for id order.
  std::vector<Run> runs;

  static RecordOrder of(std::span<const RecordId> ordered);
  /// The numbers of `sorted`, each once, in this order. Those that no run has come first.
  [[nodiscard]] std::vector<std::size_t> arrange(std::span<const RecordId> sorted) const;

  void pack_into(std::string& out) const;
  static RecordOrder unpack(Unpacker& in);
};

void pack_id(std::string& out, const RecordId& id);
/// Throws EIO unless it is one.
RecordId unpack_id(Unpacker& in);

}  // namespace storhfs
