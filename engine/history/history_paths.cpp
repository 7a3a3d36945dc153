#include "engine/history/history_paths.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/durable/state_directory.h"
#include "engine/history/chapter.h"
#include "engine/util/hash.h"
#include "engine/util/path.h"
#include "engine/util/random.h"
#include "engine/util/text.h"

namespace storhfs {

std::string history_path(std::string_view name) {
  return StateDirectory::path_of(join_path(kHistoryName, name));
}

std::string history_directory_of(std::string_view collection) {
  return history_path(StateDirectory::key_for(collection));
}

std::vector<std::string> history_directories(const Directory& root) {
  std::vector<std::string> paths;
  root.list(history_path(), [&](std::string_view name, EntryType type) {
    if (type == EntryType::kDirectory && !name.starts_with('.')) paths.push_back(history_path(name));
  });
  return paths;
}

std::string new_chapter_name(WallTime started, uid_t owner) {
  return fmt::format("{:016x}-{:08x}.{}", started.time_since_epoch().count(),
                     static_cast<std::uint32_t>(random_bits()), owner);
}

std::optional<uid_t> owner_of_chapter(std::string_view path) {
  const std::string_view name = base_name(path);
  const std::size_t dot = name.find('.');
  if (dot == 0 || dot == std::string_view::npos) return std::nullopt;
  return parse_number<uid_t>(name.substr(dot + 1));
}

std::vector<std::string> chapters_in(const Directory& root, const std::string& directory) {
  std::vector<std::string> paths;
  root.list(directory, [&](std::string_view name, EntryType type) {
    if (type == EntryType::kRegular && owner_of_chapter(name)) paths.push_back(join_path(directory, name));
  });
  std::ranges::sort(paths);
  return paths;
}

std::optional<std::string> read_history_note(const Directory& root, const std::string& path) {
  constexpr std::size_t kLargest = 8192;
  const auto file = root.find_file(path);
  const std::string text = file ? file->read_start(kLargest) : "";
  if (!text.starts_with(kHistoryTag)) return std::nullopt;
  try {
    Unpacker in(std::string_view(text).substr(kHistoryTag.size()));
    const std::string_view payload = in.text();
    if (in.number(8) == strong_hash(payload)) return std::string(payload);
  } catch (const Error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

File write_history_note(DurableTree& tree, const std::string& path, std::string_view payload) {
  std::string text(kHistoryTag);
  pack_text(text, payload);
  pack(text, strong_hash(payload), 8);
  auto file = tree.root().find_file(path, O_RDWR);
  if (!file)
    file = StateDirectory(tree).file(path.substr(StateDirectory::kName.size() + 1),
                                     Ownership::of(tree.root()), text);
  file->write_at(0, text);
  return std::move(*file);
}

}  // namespace storhfs
