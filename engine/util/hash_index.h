#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace storhfs {

/// Finds small numbers by the hash of a key that is kept elsewhere. A search reads one line of memory, where
/// a chained table reads several. Not thread-safe.
class HashIndex {
 public:
  /// It is at least three eighths full while it grows.
  static constexpr std::size_t kBytesPerValue = 22;

  /// The value under this hash that `is_it` accepts.
  template <typename Accepts>
  [[nodiscard]] std::optional<std::uint32_t> find(std::uint64_t hash, const Accepts& is_it) const {
    const std::uint32_t tag = tag_of(hash);
    for (std::size_t at = home(tag); cells_[at].tag != 0; at = next(at)) {
      if (cells_[at].tag == tag && is_it(cells_[at].value)) return cells_[at].value;
    }
    return std::nullopt;
  }

  void insert(std::uint64_t hash, std::uint32_t value) {
    if (++size_ * 4 > cells_.size() * 3) resize(2 * cells_.size());
    place({tag_of(hash), value});
  }

  /// `value` is there.
  void erase(std::uint64_t hash, std::uint32_t value) {
    std::size_t hole = home(tag_of(hash));
    while (cells_[hole].value != value) hole = next(hole);
    // Those that were pushed past the hole move back, so that no search stops short of them.
    const std::size_t mask = cells_.size() - 1;
    for (std::size_t at = next(hole); cells_[at].tag != 0; at = next(at)) {
      if (((at - home(cells_[at].tag)) & mask) >= ((at - hole) & mask))
        cells_[std::exchange(hole, at)] = cells_[at];
    }
    cells_[hole] = {};
    if (--size_ * 8 < cells_.size() && cells_.size() > kLeastCells) resize(cells_.size() / 2);
  }

 private:
  static constexpr std::size_t kLeastCells = 8;
  struct Cell {
    std::uint32_t tag = 0;  // 0 while it is free.
    std::uint32_t value = 0;
  };

  /// The high half, since the low bits choose the shard.
  static std::uint32_t tag_of(std::uint64_t hash) { return static_cast<std::uint32_t>(hash >> 32U) | 1U; }
  [[nodiscard]] std::size_t home(std::uint32_t tag) const {
    const std::uint32_t mixed = tag * 0x9e3779b1U;
    return std::uint64_t{mixed} * cells_.size() >> 32U;
  }
  [[nodiscard]] std::size_t next(std::size_t at) const { return (at + 1) & (cells_.size() - 1); }

  void place(const Cell& cell) {
    std::size_t at = home(cell.tag);
    while (cells_[at].tag != 0) at = next(at);
    cells_[at] = cell;
  }

  void resize(std::size_t count) {
    for (const Cell& cell : std::exchange(cells_, std::vector<Cell>(count))) {
      if (cell.tag != 0) place(cell);
    }
  }

  std::vector<Cell> cells_ = std::vector<Cell>(kLeastCells);
  std::size_t size_ = 0;
};

}  // namespace storhfs
