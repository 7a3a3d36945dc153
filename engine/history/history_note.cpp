#include "engine/history/history_note.h"

#include "engine/durable/state_directory.h"
#include "engine/history/chapter.h"
#include "engine/util/hash.h"

namespace storhfs {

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
