#pragma once

#include "engine/history/history_entry.h"
#include "engine/history/packing.h"

namespace storhfs {

/// What a search needs to know of an entry. An encoded entry starts with it.
struct EntryHead {
  WallTime time;
  OperationId operation{};
  /// See record_key().
  std::uint64_t record = 0;
  uid_t user = 0;
  ChangeKind kind = ChangeKind::kUpdate;
  bool is_undo = false;

  static constexpr std::size_t kSize = 30;
  /// The bound keeps sums and differences of times from overflowing.
  static constexpr WallTime kLatest{Duration::max() / 2};

  static EntryHead of(const HistoryEntry& entry);
  static EntryHead unpack(Unpacker& in);
  void pack_into(std::string& out) const;
  friend bool operator==(const EntryHead&, const EntryHead&) = default;
};

/// Stands for a record of a collection, or for its description. Two records may share one.
inline std::uint64_t record_key(const std::optional<RecordId>& id) { return id ? id->fingerprint() : 0; }

/// Without the collection, which the chapter names.
std::string encode_entry(const HistoryEntry& entry);
/// Throws EIO.
HistoryEntry decode_entry(std::string_view bytes, std::string collection);

void pack_image(std::string& out, const std::optional<RecordImage>& image);
/// Throws EIO if its state is none of that engine's.
std::optional<RecordImage> unpack_image(Unpacker& in, Engine engine);

}  // namespace storhfs
