#include "engine/documents/index/index_manifest.h"

#include <fmt/core.h>

#include <map>

#include "engine/json/jsonc.h"
#include "engine/json/php_json.h"

namespace storhfs {
namespace {

constexpr std::uint64_t kLargestManifest = std::uint64_t{16} << 20U;

/// Like storh, passes over whatever is not a definition.
class ManifestReader final : public JsonVisitor {
 public:
  void key(std::size_t depth, std::string& name, std::size_t /*offset*/) override {
    if (depth == 1) in_fields_ = name == "fields";
    if (depth == 1 && in_fields_) items_.clear();
    if (depth == 3) member_ = name;
  }

  void container(std::size_t depth, bool is_object, std::size_t /*offset*/) override {
    if (depth == 0) is_object_ = is_object;
    if (depth == 2 && in_fields_) {
      items_.emplace_back();
      member_.clear();
    }
  }

  void scalar(std::size_t depth, Scalar&& value, std::size_t /*offset*/) override {
    if (depth != 3 || !in_fields_) return;
    if (member_ == "field")
      items_.back().field = std::move(value);
    else if (member_ == "unique")
      items_.back().unique = value == Scalar(true);
    else if (member_ == "range")
      items_.back().range = value == Scalar(true);
  }

  [[nodiscard]] IndexDefinitions definitions() const {
    if (!is_object_) throw ContentError({}, "expected an object");
    std::map<std::string, const Item*> by_field;
    for (const Item& item : items_) {
      if (const auto* field = std::get_if<std::string>(&item.field)) by_field[*field] = &item;
    }
    IndexDefinitions sorted;
    for (const auto& [field, item] : by_field) sorted.push_back({field, item->unique, item->range});
    return sorted;
  }

 private:
  struct Item {
    Scalar field;
    bool unique = false;
    bool range = false;
  };

  bool is_object_ = false;
  bool in_fields_ = false;
  std::string member_;
  std::vector<Item> items_;
};

}  // namespace

IndexDefinitions read_index_manifest(const Directory& root, const DocumentPaths& paths) {
  const auto file = root.find_file(paths.manifest());
  if (!file) return {};
  const FileStat stat = file->stat();
  if (!stat.is_regular()) return {};
  try {
    return parse_index_manifest(file->read_start(std::min(stat.size, kLargestManifest)));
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
  ManifestReader reader;
  walk_jsonc(text, Dialect::kStored, reader);
  return reader.definitions();
}

}  // namespace storhfs
