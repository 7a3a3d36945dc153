#include "engine/format/outline.h"

#include "engine/format/detection.h"
#include "engine/util/path.h"

namespace storhfs {

Outline outline_of(const Directory& root, const std::string& path) {
  const auto site = find_site(root, path);
  if (!site && !root.find_directory(path)) return {};
  Outline outline = {{path, site}};
  if (site && !site->state.empty()) return outline;
  if (site) {
    for (const std::string_view state : site->layout().states)
      outline.emplace(join_path(path, state), Site{site->engine, path, std::string(state)});
  }
  const Occupants occupants = Occupants::of(root, path);
  root.list(path, [&](std::string_view name, EntryType type) {
    if (const std::string inner = join_path(path, name);
        type == EntryType::kDirectory && why_hidden(root, occupants, inner).empty())
      outline.merge(outline_of(root, inner));
  });
  return outline;
}

}  // namespace storhfs
