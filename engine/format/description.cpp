#include "engine/format/description.h"

#include <fmt/format.h>

#include "engine/json/php_json.h"

namespace storhfs {

std::string Description::text() const {
  std::string json = fmt::format(R"({{"engine":"{}")", layout_of(engine).name);
  if (layout_of(engine).has_indexes) {
    json += R"(,"indexes":[)";
    for (const IndexDefinition& index : indexes) {
      json += fmt::format(R"({}{{"field":{},"unique":{},"range":{}}})", &index == indexes.data() ? "" : ",",
                          quote_json(index.field), index.unique, index.range);
    }
    json += ']';
  }
  if (schema) json += R"(,"schema":)" + *schema;
  return json + "}\n";
}

}  // namespace storhfs
