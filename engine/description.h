#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace storhfs {

enum class Engine : std::uint8_t { kDocuments, kLog, kQueue };

struct IndexDefinition {
  std::string field;
  bool unique = false;
  bool range = false;

  friend bool operator==(const IndexDefinition&, const IndexDefinition&) = default;
};

/// Sorted by field, each field once.
using IndexDefinitions = std::vector<IndexDefinition>;

/// What `.collection.json` says.
struct Description {
  Engine engine = Engine::kDocuments;
  IndexDefinitions indexes;

  [[nodiscard]] std::string text() const;
};

}  // namespace storhfs
