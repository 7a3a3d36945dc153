#include "engine/engines.h"

#include <algorithm>

#include "engine/base/directory.h"
#include "engine/doc/document_check.h"
#include "engine/doc/document_collection.h"
#include "engine/doc/document_writer.h"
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

template <typename Kind>
std::unique_ptr<CollectionWriter> writer_as(DurableTree& tree, const std::string& path) {
  return std::make_unique<Kind>(tree, path);
}

// In the order of testing: a log has .storh/ too, and storh's CLI leaves one wherever it looks.
constexpr std::array<EngineTraits, 3> kEngines = {{
    {Engine::kQueue,
     "queue",
     {layout::kQueueLog, layout::kQueueLock},
     layout::kQueueLock,
     is_queue,
     nullptr,
     nullptr,
     nullptr},
    {Engine::kLog,
     "log",
     {layout::kManifest, layout::kSegments, layout::kLogLock},
     layout::kLogLock,
     is_log,
     nullptr,
     nullptr,
     nullptr},
    {Engine::kDocuments,
     "doc",
     {layout::kData},
     layout::kWriteLock,
     is_documents,
     open_as<DocumentCollection>,
     writer_as<DocumentWriter>,
     verify_documents},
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

std::optional<Engine> engine_named(std::string_view name) {
  const auto* found = std::ranges::find(kEngines, name, &EngineTraits::name);
  return found == kEngines.end() ? std::nullopt : std::optional(found->engine);
}

}  // namespace storhfs
