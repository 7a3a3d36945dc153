#include "engine/store/engines.h"

#include <algorithm>

#include <set>
#include "engine/documents/document_check.h"
#include "engine/documents/document_collection.h"
#include "engine/documents/document_freezer.h"
#include "engine/documents/document_statistics.h"
#include "engine/documents/document_writer.h"
#include "engine/format/layout.h"
#include "engine/ledger/ledger_check.h"
#include "engine/ledger/ledger_collection.h"
#include "engine/ledger/ledger_freezer.h"
#include "engine/ledger/log/log_format.h"
#include "engine/ledger/log/log_writer.h"
#include "engine/ledger/queue/queue_format.h"
#include "engine/ledger/queue/queue_writer.h"
#include "engine/os/directory.h"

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
std::shared_ptr<Collection> open_as(Store& store, const Site& site, std::shared_ptr<WatchSet> watches) {
  return std::make_shared<Kind>(store, site, std::move(watches));
}

template <typename Kind>
std::unique_ptr<CollectionWriter> writer_as(Workspace& workspace, const Site& site,
                                            const WriterOptions& options) {
  return std::make_unique<Kind>(workspace, site, options);
}

template <typename Kind>
std::unique_ptr<LedgerFormat> format_as(const Directory& root, const std::string& path) {
  return std::make_unique<Kind>(root, path);
}

// In the order of testing: a log has .storh/ too, and storh's CLI leaves one wherever it looks.
constexpr std::array<EngineTraits, 3> kEngines = {{
    {.engine = Engine::kQueue,
     .name = "queue",
     .own_names = {layout::kQueueLog, layout::kQueueLock},
     .lock_file = layout::kQueueLock,
     .states = layout::kJobStates,
     .recognises = is_queue,
     .open = open_as<LedgerCollection>,
     .make_writer = writer_as<QueueWriter>,
     .verify = verify_ledger,
     .measure = measure_ledger,
     .make_freezer = make_ledger_freezer,
     .make_format = format_as<QueueFormat>},
    {.engine = Engine::kLog,
     .name = "log",
     .own_names = {layout::kManifest, layout::kSegments, layout::kLogLock},
     .lock_file = layout::kLogLock,
     .recognises = is_log,
     .open = open_as<LedgerCollection>,
     .make_writer = writer_as<LogWriter>,
     .verify = verify_ledger,
     .measure = measure_ledger,
     .make_freezer = make_ledger_freezer,
     .make_format = format_as<LogFormat>},
    {.engine = Engine::kDocuments,
     .name = "doc",
     .own_names = {layout::kData},
     .lock_file = layout::kWriteLock,
     .recognises = is_documents,
     .open = open_as<DocumentCollection>,
     .make_writer = writer_as<DocumentWriter>,
     .verify = verify_documents,
     .measure = measure_documents,
     .make_freezer = make_document_freezer},
}};

}  // namespace

std::optional<std::uint8_t> Site::state_number() const {
  const auto states = traits_of(engine).states;
  if (state.empty() && !states.empty()) return std::nullopt;
  return static_cast<std::uint8_t>(std::ranges::find(states, state) - states.begin());
}

bool EngineTraits::has_state(std::string_view entry) const {
  return std::ranges::find(states, entry) != states.end();
}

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

bool may_be_state(std::string_view path) {
  return std::ranges::any_of(kEngines,
                             [&](const EngineTraits& traits) { return traits.has_state(base_name(path)); });
}

std::optional<Site> find_site(const Directory& root, const std::string& path) {
  if (may_be_state(path)) {
    const std::string parent(parent_path(path));
    const auto outer = detect_engine(root, parent);
    if (outer && traits_of(*outer).has_state(base_name(path)))
      return Site{*outer, parent, std::string(base_name(path))};
  }
  const auto engine = detect_engine(root, path);
  return engine ? std::optional(Site{*engine, path}) : std::nullopt;
}

bool decides_engine(std::string_view entry) {
  return entry == layout::kPrivate ||
         std::ranges::any_of(kEngines, [&](const EngineTraits& traits) { return traits.owns(entry); });
}

std::optional<Engine> engine_named(std::string_view name) {
  const auto* found = std::ranges::find(kEngines, name, &EngineTraits::name);
  return found == kEngines.end() ? std::nullopt : std::optional(found->engine);
}

bool may_be_shown(std::optional<Engine> parent, std::string_view name) {
  return !name.starts_with('.') && !RecordId::from_file_name(name) &&
         (!parent || !traits_of(*parent).owns(name));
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
