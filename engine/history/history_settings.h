#pragma once

#include <optional>

#include "engine/durable/durable_tree.h"

namespace storhfs {

/// How much history is kept.
struct HistorySettings {
  /// Zero records nothing.
  std::chrono::seconds age = std::chrono::days(7);
  std::uint64_t size = std::uint64_t{1} << 30U;

  /// What the last mount set; the defaults if none did, or if the file cannot be read.
  static HistorySettings stored_in(const Directory& root);
  /// Writes nothing if the store has these already.
  void store_in(DurableTree& tree) const;

  [[nodiscard]] bool is_on() const { return age > std::chrono::seconds::zero(); }
  /// A chapter is closed once it is this large or this old, since only whole chapters are removed.
  [[nodiscard]] std::uint64_t chapter_size() const;
  [[nodiscard]] Duration chapter_age() const { return Duration(age) / 8; }
  friend bool operator==(const HistorySettings&, const HistorySettings&) = default;
};

/// The mount options.
struct HistoryOptions {
  std::optional<std::chrono::seconds> age;
  std::optional<std::uint64_t> size;

  /// What is not given is the default or the stored value, whichever keeps more. So a mount without options
  /// neither drops history that another mount keeps, nor goes without.
  [[nodiscard]] HistorySettings applied_to(const HistorySettings& stored) const;
};

}  // namespace storhfs
