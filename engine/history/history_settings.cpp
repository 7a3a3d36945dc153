#include "engine/history/history_settings.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/durable/staging.h"
#include "engine/durable/state_directory.h"
#include "engine/history/chapter.h"
#include "engine/history/history_paths.h"
#include "engine/history/limits.h"
#include "engine/util/text.h"

namespace storhfs {

HistorySettings HistorySettings::stored_in(const Directory& root) {
  try {
    const auto file = root.find_file(history_path("settings"));
    const std::string text = file ? file->read_start(128) : "";
    const auto lines = split(text, '\n');
    if (!text.starts_with(kHistoryTag) || !text.ends_with('\n') || lines.size() != 3) return {};
    const auto age = parse_number<std::uint32_t>(lines[1]);
    const auto size = parse_count(lines[2]);
    return age && size ? HistorySettings{std::chrono::seconds(*age), *size} : HistorySettings();
  } catch (const Error&) {
    return {};
  }
}

void HistorySettings::store_in(DurableTree& tree) const {
  if (stored_in(tree.root()) == *this) return;
  Staging staging(tree, Ownership::of(StateDirectory(tree).directory(kHistoryName)), 1);
  staging.write(history_path("settings"), fmt::format("{}{}\n{}\n", kHistoryTag, age.count(), size));
  staging.carry_out();
}

std::uint64_t HistorySettings::chapter_size() const {
  return std::min(size / 8, history_limits::kLargestChapter);
}

HistorySettings HistoryOptions::applied_to(const HistorySettings& stored) const {
  const HistorySettings usual;
  return {age.value_or(std::max(stored.age, usual.age)), size.value_or(std::max(stored.size, usual.size))};
}

}  // namespace storhfs
