#pragma once

#include <optional>
#include <string>
#include <vector>
#include "engine/format/ledger_format.h"

namespace storhfs {

/// Reads one file of a ledger as it grows, and knows what is wrong with it. It never changes the file, and
/// needs no lock. Not thread-safe.
class LedgerFileReader {
 public:
  struct Line {
    std::uint64_t offset;
    std::uint32_t size;  ///< Without its newline.
    std::string_view json;
    LineEffect effect;
  };
  enum class News : std::uint8_t { kNone, kGrown, kAttributes, kRewritten };

  explicit LedgerFileReader(LedgerFile file) : file_(std::move(file)) {}

  /// Visits the good lines that are new. A last line without its newline is visited again when it has one.
  void read(const Directory& root, const LedgerFormat& format, FunctionRef<void(const Line&)> visit);
  /// What has become of the file since. Telling a rewrite in place from a touch takes reading it all, which
  /// is done only if `thorough`.
  News look(const Directory& root, bool thorough);

  [[nodiscard]] const LedgerFile& file() const { return file_; }
  /// Empty if the file is missing.
  [[nodiscard]] const std::optional<FileStat>& stat() const { return stat_; }
  /// Where the good lines end. What follows is a torn tail.
  [[nodiscard]] std::uint64_t good_size() const { return unended_size_.value_or(read_to_); }
  /// Where storh would cut it; empty if nowhere.
  [[nodiscard]] std::optional<std::uint64_t> first_bad_line() const;
  [[nodiscard]] bool lacks_newline() const { return unended_size_.has_value(); }
  [[nodiscard]] bool is_missing() const { return !stat_ && failure_.empty(); }
  /// Why the last read() failed; empty if it did not.
  [[nodiscard]] const std::string& failure() const { return failure_; }
  /// That, and the first few bad lines that are not a torn tail.
  [[nodiscard]] std::vector<std::string> problems(bool is_last) const;

 private:
  struct BadLine {
    std::uint64_t offset;
    std::size_t size;
    std::uint64_t hash;
  };

  bool scan(const File& file, const LedgerFormat& format, FunctionRef<void(const Line&)> visit);
  void note_damage(std::uint64_t offset);
  [[nodiscard]] bool still_has_last_line(const File& file) const;
  [[nodiscard]] bool still_has_all_lines(const File& file) const;

  LedgerFile file_;
  std::optional<FileStat> stat_;
  std::string failure_;
  std::uint64_t read_to_ = 0;
  std::optional<std::uint64_t> unended_size_;
  bool torn_ = false;
  std::vector<std::uint64_t> damaged_at_;
  // To notice a change to what was read.
  std::uint64_t last_line_ = 0;
  std::string last_head_;
  std::uint64_t checksums_ = 0;
};

}  // namespace storhfs
