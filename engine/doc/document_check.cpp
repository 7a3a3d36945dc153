#include "engine/doc/document_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/base/text.h"
#include "engine/doc/index_image.h"
#include "engine/doc/index_keys.h"
#include "engine/doc/index_manifest.h"
#include "engine/doc/index_reader.h"
#include "engine/doc/range_lines.h"
#include "engine/json/php_json.h"

namespace storhfs {
namespace {

using Problems = std::vector<std::string>;

void compare_ids(const std::string& where, const std::set<std::string>& expected,
                 const std::set<std::string>& listed, Problems& problems) {
  for (const std::string& id : expected) {
    if (!listed.contains(id)) problems.push_back(fmt::format("{} lacks record {}", where, id));
  }
  for (const std::string& id : listed) {
    if (!expected.contains(id)) problems.push_back(fmt::format("{} wrongly lists record {}", where, id));
  }
}

void check_list(const std::string& path, const std::optional<std::string>& text,
                const IndexImage::List* right, Problems& problems) {
  std::set<std::string> expected;
  if (right != nullptr) {
    for (const RecordId& id : right->ids) expected.insert(id.text());
  }
  const auto list = text ? IdListText::parse(*text) : IdListText();
  if (!list) {
    problems.push_back(path + ": damaged index file");
    return;
  }
  if (text && list->count != std::to_string(list->ids.size())) problems.push_back(path + ": wrong count");
  if (text && right != nullptr) {
    const std::string model = right->file.text({});
    const IdListText wanted = parse_id_list(model, path);
    const auto key_of = [](std::string_view value) {
      const auto line = RangeLine::parse(fmt::format(R"({{"key":"k","value":{}}})", value));
      return line ? value_key(line->value) : "";
    };
    if (list->field_and_key != wanted.field_and_key ||
        (list->value != wanted.value && key_of(list->value) != key_of(wanted.value))) {
      problems.push_back(path + ": wrong field, key or value");
    }
  }
  compare_ids(path + ": the index", expected, {list->ids.begin(), list->ids.end()}, problems);
}

void check_lists(const Directory& root, const DocumentPaths& paths, const IndexImage& image,
                 Problems& problems) {
  std::set<std::string> files;
  for (const auto& [path, list] : image.lists) files.insert(path);
  for (const auto& [directory, field] : id_list_directories(image.definitions)) {
    for (const std::string& name : root.names(join_path(paths.entries(), directory))) {
      if (name.ends_with(".jsonc") && !name.starts_with('.')) files.insert(join_path(directory, name));
    }
  }
  for (const std::string& file : files) {
    const std::string path = join_path(paths.entries(), file);
    const auto right = image.lists.find(file);
    check_list(path, read_whole_file(root, path), right == image.lists.end() ? nullptr : &right->second,
               problems);
  }
}

void check_range(const Directory& root, const DocumentPaths& paths, const IndexImage& image,
                 const std::string& field, Problems& problems) {
  const std::string where =
      fmt::format("{}: the range index of {}", shown_path(paths.collection()), quote_json(field));
  struct Sides {
    std::set<std::string> expected;
    std::set<std::string> listed;
  };
  std::map<std::string, Sides> by_value;
  if (const auto entries = image.ranges.find(field); entries != image.ranges.end()) {
    for (const auto& entry : entries->second)
      by_value[encode_json(entry.value)].expected.insert(entry.id.text());
  }
  for_each_range_line(root, paths.entries(), field, [&](std::string_view text) {
    const auto line = RangeLine::parse(text);
    if (!line || line->key != range_key(line->value)) {
      problems.push_back(fmt::format("{} has a damaged line: {}", where, shortened(text)));
      return;
    }
    auto& listed = by_value[encode_json(line->value)].listed;
    for (const RecordId& id : line->added) listed.insert(id.text());
    for (const RecordId& id : line->removed) listed.erase(id.text());
  });
  for (const auto& [value, sides] : by_value) {
    if (sides.expected != sides.listed) {
      compare_ids(fmt::format("{}, at {},", where, shortened(value)), sides.expected, sides.listed, problems);
    }
  }
}

}  // namespace

Verdict verify_documents(const Directory& root, const Site& site) {
  const DocumentPaths paths(site.collection);
  const IndexImage image = IndexImage::of(root, paths, read_index_manifest(root, paths));
  Verdict verdict{image.records, image.corrupt};
  if (!verdict.problems.empty()) return verdict;  // What the indexes should say of those is not known.
  check_lists(root, paths, image, verdict.problems);
  for (const IndexDefinition& index : image.definitions) {
    if (index.range) check_range(root, paths, image, index.field, verdict.problems);
  }
  return verdict;
}

}  // namespace storhfs
