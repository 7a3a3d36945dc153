#pragma once

#include "engine/history/packing.h"
#include "fusefs/holds/holdings.h"

namespace storhfs {

/// Packs what living processes and their sessions hold, for the next daemon of the same mount.
class HoldingsCodec {
 public:
  /// Empty if nobody lives who holds anything.
  static std::string encode(Holdings& holdings);
  /// Throws EIO.
  static void decode(std::string_view bytes, Holdings& holdings);
  /// Whether any of them still lives. `start` is the first kHeadSize bytes.
  static bool is_needed(std::string_view start, const std::set<pid_t>& living_sessions);

  static constexpr std::size_t kHeadSize = std::size_t{64} << 10U;

 private:
  template <typename Hold>
  static void pack_table(std::string& out, const HoldTable<Hold>& table);
  template <typename Hold>
  static void unpack_table(Unpacker& in, HoldTable<Hold>& table, std::uint64_t& total);
};

}  // namespace storhfs
