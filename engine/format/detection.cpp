#include "engine/format/detection.h"

#include "engine/format/layout.h"
#include "engine/format/limits.h"
#include "engine/format/record_id.h"
#include "engine/format/temporary_name.h"
#include "engine/format/usage.h"
#include "engine/util/error.h"
#include "engine/util/path.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>

namespace storhfs {
namespace {

constexpr auto kNamesOfTheMount = std::to_array<std::string_view>(
    {".after",     ".by",    ".collection.json", ".count", ".deleted",  ".export.jsonl", ".field",
     ".first",     ".last",  ".modified",        ".order", ".pretty",   ".search",       ".since",
     ".snapshots", ".storh", ".storhfs",         ".until", ".versions", ".where"});

bool has(const Directory& directory, std::string_view name, mode_t type) {
  return holds(directory, std::string(name), type);
}

bool is_readable_collection(const Directory& root, const std::string& path) {
  return unless_it_fails_with({EACCES}, [&] { return detect_engine(root, path).has_value(); });
}

/// For a directory without a log or a queue.
Occupants documents_or_nothing(const Directory& directory) {
  Occupants documents{{Engine::kDocuments}};
  if (has(directory, layout::kWriteLock, S_IFREG)) return documents;
  const bool opened = has(directory, layout::kPrivate, S_IFDIR);
  if (!has(directory, layout::kData, S_IFDIR)) return opened ? documents : Occupants();
  // Collections may be named data/db or data/users, so only a record makes data/ an engine's.
  if (usage_of(directory, {Engine::kDocuments}) == Usage::kHasRecords) return documents;
  const bool is_empty_collection =
      opened && !any_directory_near(
                    directory, std::string(layout::kData),
                    [&](const std::string& path) { return detect_engine(directory, path).has_value(); },
                    [](const std::string& /*path*/) { return true; });
  return {is_empty_collection ? documents.engines : std::vector<Engine>(), false};
}

}  // namespace

Occupants Occupants::of(const Directory& root, const std::string& path) {
  auto found = root.find_directory(path);
  if (!found) return {};
  const Directory& directory = *found;
  std::vector<Engine> ledgers;
  if (has(directory, layout::kQueueLog, S_IFREG)) ledgers.push_back(Engine::kQueue);
  if (has(directory, layout::kManifest, S_IFREG) && has(directory, layout::kSegments, S_IFDIR))
    ledgers.push_back(Engine::kLog);
  if (ledgers.empty()) return documents_or_nothing(directory);

  // A log has .storh/ too, so that says nothing of documents here.
  const bool may_have_documents =
      has(directory, layout::kData, S_IFDIR) || has(directory, layout::kWriteLock, S_IFREG);
  if (ledgers.size() == 1 && !may_have_documents) return {ledgers};

  std::multimap<Usage, Engine, std::greater<>> claims;
  for (const Engine engine : ledgers) claims.emplace(usage_of(directory, {engine}), engine);
  if (const Usage usage = usage_of(directory, {Engine::kDocuments}); usage != Usage::kUntouched)
    claims.emplace(usage, Engine::kDocuments);
  Occupants occupants{.settled = false};
  for (const auto& [usage, engine] : claims) occupants.engines.push_back(engine);
  return occupants;
}

bool Occupants::own(std::string_view name) const {
  return std::ranges::any_of(engines, [&](Engine engine) { return layout_of(engine).owns(name); });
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

bool is_name_of_the_mount(std::string_view name) {
  return is_temporary_name(name) || std::ranges::count(kNamesOfTheMount, name) > 0;
}

std::string why_name_is_hidden(const Occupants& parent, std::string_view name) {
  if (is_name_of_the_mount(name)) return fmt::format("the mount needs the name {}", name);
  if (RecordId::from_file_name(name)) return fmt::format("{} is a record's name", name);
  if (parent.own(name)) return fmt::format("{} is part of the collection above it", name);
  if (const auto engine = parent.shown(); engine && layout_of(*engine).has_state(name))
    return fmt::format("{} is a state of the queue above it", name);
  return {};
}

std::string why_hidden(const Directory& root, const Occupants& parent, const std::string& path) {
  const std::string_view name = base_name(path);
  if (std::string reason = why_name_is_hidden(parent, name); !reason.empty()) return reason;
  // Or .git and its like would fill the mount and every snapshot.
  if (name.starts_with('.') && !is_readable_collection(root, path))
    return fmt::format("{} starts with a dot, and is no collection itself", name);
  return {};
}

bool any_directory_near(const Directory& root, const std::string& path,
                        FunctionRef<bool(const std::string&)> wanted,
                        FunctionRef<bool(const std::string&)> enters) {
  std::deque<std::pair<std::string, unsigned>> found = {{path, 0}};
  for (std::size_t next = 0; next < found.size(); ++next) {
    const std::string directory = found[next].first;
    const unsigned level = found[next].second;
    try {
      if (wanted(directory)) return true;
      if (level == format_limits::kLevelsSearched || found.size() >= format_limits::kMostDirectoriesSearched)
        continue;
      std::ignore = root.has_entry(directory, [&](std::string_view name, EntryType type) {
        if (std::string inner = join_path(directory, name); type == EntryType::kDirectory && enters(inner))
          found.emplace_back(std::move(inner), level + 1);
        return found.size() >= format_limits::kMostDirectoriesSearched;
      });
    } catch (const Error& error) {
      if (error.code() != EACCES) throw;
    }
  }
  return false;
}

}  // namespace storhfs
