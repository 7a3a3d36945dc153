#include "engine/documents/index/index_check.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/documents/index/index_image.h"
#include "engine/documents/index/index_keys.h"
#include "engine/documents/index/index_manifest.h"
#include "engine/documents/index/index_reader.h"
#include "engine/documents/index/range_lines.h"
#include "engine/json/php_json.h"
#include "engine/os/lines.h"
#include "engine/os/thread.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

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
                const IndexImage::List* right, FunctionRef<bool(const RecordId&)> is_unknown,
                Problems& problems) {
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
  std::set<std::string> listed;
  for (const std::string_view each : list->ids) {
    if (const auto id = RecordId::parse(each); !id || !is_unknown(*id)) listed.emplace(each);
  }
  compare_ids(path + ": the index", expected, listed, problems);
}

/// storh searches the base by its order and its checkpoints.
bool can_be_searched(const Directory& root, const DocumentPaths& paths, const std::string& field) {
  const RangeFiles files(field);
  const auto base = root.find_file(join_path(paths.entries(), files.base));
  if (!base) return true;
  RangeCheckpoints checkpoints;
  std::string last_key;
  bool sorted = true;
  for_each_line(*base, 0, true, [&](std::string_view text) {
    std::string key = RangeLine::parse(text).value_or(RangeLine()).key;
    checkpoints.add_line(key, text.size() + 1);
    sorted = sorted && last_key <= key;
    last_key = std::move(key);
  });
  const auto stored = read_whole_file(root, join_path(paths.entries(), files.checkpoints));
  return sorted && (!stored || stored == checkpoints.text());
}

}  // namespace

void check_lists(const Caller& caller, const Directory& root, const DocumentPaths& paths,
                 const IndexImage& image, Problems& problems) {
  std::vector<std::pair<std::string, const IndexImage::List*>> files;
  files.reserve(image.lists.size());
  for (const auto& [path, list] : image.lists) files.emplace_back(path, &list);
  for (const auto& [directory, field] : id_list_directories(image.definitions)) {
    root.list(join_path(paths.entries(), directory),
              [&, &below = directory](std::string_view name, EntryType /*type*/) {
                std::string path = join_path(below, name);
                if (name.ends_with(".jsonc") && !name.starts_with('.') && !image.lists.contains(path))
                  files.emplace_back(std::move(path), nullptr);
              });
  }
  const auto entries = root.find_directory(paths.entries());
  std::vector<Problems> found(root.os().threads());
  in_parallel(caller, "checking indexes", found.size(), files.size(),
              [&](std::size_t number, std::size_t thread) {
                const auto& [file, right] = files[number];
                try {
                  const auto text = entries ? read_whole_file(*entries, file) : std::nullopt;
                  if (right != nullptr && text == right->text()) return;
                  check_list(
                      join_path(paths.entries(), file), text, right,
                      [&](const RecordId& id) { return image.lacks(paths, id); }, found[thread]);
                } catch (const Error& error) {
                  found[thread].emplace_back(error.what());
                }
              });
  for (const Problems& some : found) problems.insert(problems.end(), some.begin(), some.end());
  std::ranges::sort(problems);
}

void check_range(const Directory& root, const DocumentPaths& paths, const IndexImage& image,
                 const std::string& field, Problems& problems) {
  const std::string where =
      fmt::format("{}: the range index of {}", shown_path(paths.collection()), quote_json(field));
  // Each value as JSON, with an id that has it.
  using Pairs = std::vector<std::pair<std::string, RecordId>>;
  Pairs expected;
  if (const auto entries = image.ranges.find(field); entries != image.ranges.end()) {
    for (const auto& entry : entries->second) expected.emplace_back(encode_json(entry.value), entry.id);
  }
  std::ranges::sort(expected);
  std::set<Pairs::value_type> listed;
  std::int64_t count = 0;
  const std::size_t earlier_problems = problems.size();
  for_each_range_line(root, paths.entries(), field, [&](std::string_view text) {
    const auto line = RangeLine::parse(text);
    if (!line || line->key != range_key(line->value)) {
      problems.push_back(fmt::format("{} has a damaged line: {}", where, shortened(text)));
      return;
    }
    count += line->count;
    const std::string value = encode_json(line->value);
    for (const RecordId& id : line->added) listed.emplace(value, id);
    for (const RecordId& id : line->removed) listed.erase({value, id});
  });
  const bool counts_right = count == std::ssize(listed);
  std::erase_if(listed, [&](const auto& pair) { return image.lacks(paths, pair.second); });
  Pairs differing;
  std::ranges::set_symmetric_difference(expected, listed, std::back_inserter(differing));
  for (const auto& pair : differing) {
    problems.push_back(fmt::format("{}, at {}, {} record {}", where, shortened(pair.first),
                                   listed.contains(pair) ? "wrongly lists" : "lacks", pair.second.text()));
  }
  if (problems.size() > earlier_problems) return;
  if (!counts_right) problems.push_back(where + " has wrong counts");
  if (!can_be_searched(root, paths, field))
    problems.push_back(where + " is out of order, or has wrong checkpoints");
}

}  // namespace storhfs
