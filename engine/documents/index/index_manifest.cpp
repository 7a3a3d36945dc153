#include "engine/documents/index/index_manifest.h"

#include <fmt/format.h>

#include <map>

#include "engine/documents/limits.h"
#include "engine/json/json_tree.h"
#include "engine/json/php_json.h"

namespace storhfs {
namespace {

/// Empty for what is no definition, which storh passes over.
std::optional<IndexDefinition> definition_in(JsonValue item) {
  std::optional<std::string_view> field;
  bool unique = false;
  bool range = false;
  for (const JsonMember& member : item.members()) {
    if (member.value.is_container()) continue;
    if (member.key == "field") field = member.value.string();
    if (member.key == "unique") unique = member.value.scalar() == Scalar(true);
    if (member.key == "range") range = member.value.scalar() == Scalar(true);
  }
  if (!field) return std::nullopt;
  return IndexDefinition{std::string(*field), unique, range};
}

}  // namespace

IndexDefinitions read_index_manifest(const Directory& root, const DocumentPaths& paths) {
  const auto file = root.find_file(paths.manifest());
  if (!file) return {};
  const FileStat stat = file->stat();
  if (!stat.is_regular()) return {};
  try {
    return parse_index_manifest(file->read_start(std::min(stat.size, documents_limits::kLargestManifest)));
  } catch (const ContentError& error) {
    throw Error(EIO, "the index manifest is damaged: " + reason_with_file(file->path(), error));
  }
}

std::string index_manifest_text(const IndexDefinitions& definitions) {
  std::string items;
  for (const IndexDefinition& index : definitions) {
    items += fmt::format(R"({}
        {{
            "field": {},
            "unique": {},
            "range": {}
        }})",
                         items.empty() ? "" : ",", quote_json(index.field), index.unique, index.range);
  }
  return fmt::format("{{\n    \"fields\": [{}{}]\n}}\n", items, items.empty() ? "" : "\n    ");
}

IndexDefinitions parse_index_manifest(std::string_view text) {
  const JsonTree tree(text, Dialect::kStored, 3);
  if (!tree.root().is_object()) throw ContentError({}, "expected an object");
  const auto items = tree.root().find("fields");
  if (!items) return {};
  std::map<std::string, IndexDefinition> by_field;
  for (const JsonValue item : items->values()) {
    if (const auto index = definition_in(item)) by_field[index->field] = *index;
  }
  IndexDefinitions sorted;
  for (auto& [field, index] : by_field) sorted.push_back(std::move(index));
  return sorted;
}

}  // namespace storhfs
