#pragma once

#include "engine/format/engine_layout.h"
#include "engine/format/record_id.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace storhfs {

struct IndexDefinition {
  std::string field;
  bool unique = false;
  bool range = false;

  /// storh also indexes each pair of such fields.
  [[nodiscard]] bool in_compounds() const { return !unique && !range; }

  friend bool operator==(const IndexDefinition&, const IndexDefinition&) = default;
};

/// Sorted by field, each field once.
using IndexDefinitions = std::vector<IndexDefinition>;

inline constexpr std::string_view kDescriptionName = ".collection.json";
/// At the top of a backup.
inline constexpr std::string_view kManifestName = ".storhfs-backup.json";

/// A record's; without an id, the description's.
inline std::string file_name_of(const std::optional<RecordId>& id) {
  return id ? id->file_name() : std::string(kDescriptionName);
}

/// What `.collection.json` says.
struct Description {
  Engine engine = Engine::kDocuments;
  IndexDefinitions indexes;
  /// As its author wrote it.
  std::optional<std::string> schema;

  /// Throws ContentError.
  static Description parse(std::string_view text);
  [[nodiscard]] std::string text() const;
};

}  // namespace storhfs
