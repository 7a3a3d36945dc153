#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/format/record_id.h"
#include "engine/os/directory.h"
#include "engine/util/pinned.h"

namespace storhfs {

// storh's checked line: "<length>\t<XXH32 in hex>\t<payload>\n". The payload has no line break.

std::string frame_line(std::string_view payload);
/// The payload of `line`, which comes without its newline. Empty if length or checksum is wrong.
std::optional<std::string_view> unframe_line(std::string_view line);
/// The checksum before a payload that unframe_line() returned.
std::uint32_t checksum_before(std::string_view payload);
/// Where a good line starts inside a bad one, as when someone appended to a torn tail.
std::optional<std::size_t> find_joined_line(std::string_view line);

// Logs and queues are both ledgers: files of framed lines, whose replay says which records there are.

/// Where a record is: a queue has three states, and all records of a log are in state 0.
using StateNumber = std::uint8_t;
inline constexpr StateNumber kMostStates = 3;
/// Its records all have empty data, so that none of their versions can be taken for another.
inline constexpr StateNumber kDatalessState = 2;
inline constexpr StateNumber kGone = kMostStates;

/// What one line does.
struct LineEffect {
  /// Empty if the line names no valid id, and is passed over.
  std::optional<RecordId> id;
  /// The record's state afterwards, by its state before.
  std::array<StateNumber, kMostStates + 1> state_after;
  /// If set, the record's data from now on: kEmptyData, or a part of the line.
  std::optional<std::string_view> data;
  std::optional<WallTime> time;

  static constexpr std::array<StateNumber, kMostStates + 1> always(StateNumber state) {
    return {state, state, state, state};
  }
};

struct LedgerFile {
  std::string path;
  /// Its lines were copied from earlier files, which no longer count.
  bool compacted = false;

  friend bool operator==(const LedgerFile&, const LedgerFile&) = default;
};
using LedgerFiles = std::shared_ptr<const std::vector<LedgerFile>>;

/// What tells one kind of ledger from another. Thread-safe.
class LedgerFormat : Pinned {
 public:
  LedgerFormat() = default;
  virtual ~LedgerFormat() = default;

  /// The file that makes the directory a collection of this kind.
  [[nodiscard]] virtual std::string defining_file() const = 0;
  [[nodiscard]] virtual std::string files_directory() const = 0;
  /// In the order of replay; the last is appended to. The same pointer while they are the same.
  [[nodiscard]] virtual LedgerFiles files() = 0;
  /// Empty for a line at which storh would cut the file.
  [[nodiscard]] virtual std::optional<LineEffect> parse(std::string_view json) const = 0;
  /// Whether storh reads a last line that lacks only its newline.
  [[nodiscard]] virtual bool reads_unended_line() const = 0;
};

}  // namespace storhfs
