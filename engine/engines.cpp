#include "engine/engines.h"

#include <algorithm>

#include "engine/base/directory.h"
#include "engine/doc/document_collection.h"
#include "engine/layout.h"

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

template <typename Kind>
std::shared_ptr<Collection> open_as(Store& store, const std::string& path,
                                    std::shared_ptr<WatchSet> watches) {
  return std::make_shared<Kind>(store, path, std::move(watches));
}

// In the order of testing: a log has .storh/ too, and storh's CLI leaves one wherever it looks.
constexpr std::array<EngineTraits, 3> kEngines = {{
    {Engine::kQueue, "queue", {layout::kQueueLog, layout::kQueueLock}, is_queue, nullptr},
    {Engine::kLog, "log", {layout::kManifest, layout::kSegments, layout::kLogLock}, is_log, nullptr},
    {Engine::kDocuments, "doc", {layout::kData}, is_documents, open_as<DocumentCollection>},
}};

}  // namespace

bool EngineTraits::owns(std::string_view entry) const {
  return std::ranges::find(own_names, entry) != own_names.end();
}

const EngineTraits& traits_of(Engine engine) {
  return *std::ranges::find(kEngines, engine, &EngineTraits::engine);
}

std::optional<Engine> detect_engine(const Directory& root, const std::string& path) {
  const auto directory = root.find_directory(path);
  if (!directory) return std::nullopt;
  for (const EngineTraits& traits : kEngines) {
    if (traits.recognises(*directory)) return traits.engine;
  }
  return std::nullopt;
}

bool decides_engine(std::string_view entry) {
  return entry == layout::kPrivate ||
         std::ranges::any_of(kEngines, [&](const EngineTraits& traits) { return traits.owns(entry); });
}

}  // namespace storhfs
