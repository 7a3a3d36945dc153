#pragma once

#include <optional>
#include <string>
#include <vector>
#include "engine/format/ledger_format.h"
#include "engine/os/file.h"

namespace storhfs {

/// What sealing a segment records of it.
struct SegmentSummary {
  std::optional<std::string> min;
  std::optional<std::string> max;
  std::uint64_t lines = 0;
  bool ordered = true;
  std::string sparse_index;  ///< The text of its file.

  static SegmentSummary of(const File& segment);
};

/// A log's manifest.jsonc. File names here are those inside segments/.
class LogManifest {
 public:
  /// Throws ContentError, also if it names a file outside segments/.
  explicit LogManifest(std::string text);
  static LogManifest of_new_log();

  [[nodiscard]] const std::string& text() const { return text_; }
  /// The sealed ones, then the active one.
  [[nodiscard]] const std::vector<LedgerFile>& segments() const { return segments_; }
  /// The number from which to look for a free segment name.
  [[nodiscard]] std::int64_t next_number() const { return next_number_; }
  /// With the active segment sealed, and the one with this number active. All else stays as it is.
  [[nodiscard]] LogManifest rolled(const SegmentSummary& summary, std::int64_t number) const;

  /// With new figures for one segment.
  [[nodiscard]] LogManifest restated(const std::string& segment, const SegmentSummary& summary) const;
  static std::string segment_name(std::int64_t number);
  static std::string index_name(std::string_view segment);

 private:
  std::string text_;
  std::vector<LedgerFile> segments_;
  std::int64_t next_number_ = 2;
};

}  // namespace storhfs
