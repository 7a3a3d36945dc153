#include "engine/format/detection.h"

#include "engine/format/layout.h"
#include "engine/format/record_id.h"
#include "engine/util/error.h"
#include "engine/util/path.h"

#include <algorithm>
#include <set>

namespace storhfs {
namespace {

bool holds(const Directory& directory, std::string_view name, mode_t type) {
  const auto stat = directory.stat_of(std::string(name));
  return stat && (stat->mode & S_IFMT) == type;
}

bool is_queue(const Directory& directory) { return holds(directory, layout::kQueueLog, S_IFREG); }

bool is_log(const Directory& directory) {
  return holds(directory, layout::kManifest, S_IFREG) && holds(directory, layout::kSegments, S_IFDIR);
}

bool is_documents(const Directory& directory) {
  if (holds(directory, layout::kPrivate, S_IFDIR)) return true;
  bool has_bucket = false;
  directory.list(std::string(layout::kData), [&](std::string_view name, EntryType type) {
    has_bucket = has_bucket || (type == EntryType::kDirectory && Bucket::parse(name));
  });
  return has_bucket;
}

}  // namespace

std::optional<Engine> detect_engine(const Directory& root, const std::string& path) {
  const auto directory = root.find_directory(path);
  if (!directory) return std::nullopt;
  // In this order: a log has .storh/ too, and storh's CLI leaves one wherever it looks.
  if (is_queue(*directory)) return Engine::kQueue;
  if (is_log(*directory)) return Engine::kLog;
  return is_documents(*directory) ? std::optional(Engine::kDocuments) : std::nullopt;
}

bool may_be_state(std::string_view path) {
  return std::ranges::any_of(engine_layouts(),
                             [&](const EngineLayout& each) { return each.has_state(base_name(path)); });
}

std::optional<Site> find_site(const Directory& root, const std::string& path) {
  if (may_be_state(path)) {
    const std::string parent(parent_path(path));
    const auto outer = detect_engine(root, parent);
    if (outer && layout_of(*outer).has_state(base_name(path)))
      return Site{*outer, parent, std::string(base_name(path))};
  }
  const auto engine = detect_engine(root, path);
  return engine ? std::optional(Site{*engine, path}) : std::nullopt;
}

bool decides_engine(std::string_view entry) {
  return entry == layout::kPrivate ||
         std::ranges::any_of(engine_layouts(), [&](const EngineLayout& each) { return each.owns(entry); });
}

bool may_be_shown(std::optional<Engine> parent, std::string_view name) {
  return !name.starts_with('.') && !RecordId::from_file_name(name) &&
         (!parent || !layout_of(*parent).owns(name));
}

void for_each_directory(const Directory& root, const std::string& path, bool skip_unreadable,
                        FunctionRef<bool(const std::string&, std::optional<Engine>)> visit) {
  std::set<std::string> subdirectories;
  try {
    const auto engine = detect_engine(root, path);
    if (!visit(path, engine)) return;
    root.list(path, [&](std::string_view name, EntryType type) {
      if (type == EntryType::kDirectory && may_be_shown(engine, name))
        subdirectories.insert(join_path(path, name));
    });
  } catch (const Error& error) {
    if (!skip_unreadable || error.code() != EACCES) throw;
  }
  for (const std::string& subdirectory : subdirectories)
    for_each_directory(root, subdirectory, skip_unreadable, visit);
}

}  // namespace storhfs
