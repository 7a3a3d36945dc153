#include "engine/format/engine_layout.h"

#include "engine/format/layout.h"
#include "engine/util/path.h"

#include <algorithm>

namespace storhfs {
namespace {

constexpr std::array<EngineLayout, 3> kLayouts = {{
    {.engine = Engine::kDocuments,
     .name = "doc",
     .own_names = {layout::kData},
     .lock_file = layout::kWriteLock,
     .has_indexes = true,
     .has_writer_markers = true},
    {.engine = Engine::kLog,
     .name = "log",
     .own_names = {layout::kManifest, layout::kSegments, layout::kLogLock},
     .lock_file = layout::kLogLock,
     .is_ledger = true,
     .has_partitions = true,
     .has_writer_markers = true},
    {.engine = Engine::kQueue,
     .name = "queue",
     .own_names = {layout::kQueueLog, layout::kQueueLock},
     .lock_file = layout::kQueueLock,
     .states = layout::kJobStates,
     .is_ledger = true},
}};

}  // namespace

bool EngineLayout::has_state(std::string_view entry) const { return std::ranges::count(states, entry) > 0; }

bool EngineLayout::owns(std::string_view entry) const { return std::ranges::count(own_names, entry) > 0; }

std::span<const EngineLayout> engine_layouts() { return kLayouts; }

const EngineLayout& layout_of(Engine engine) {
  return *std::ranges::find(kLayouts, engine, &EngineLayout::engine);
}

std::optional<Engine> engine_named(std::string_view name) {
  const auto* found = std::ranges::find(kLayouts, name, &EngineLayout::name);
  return found == kLayouts.end() ? std::nullopt : std::optional(found->engine);
}

std::string Site::path() const { return join_path(collection, state); }

std::string Site::lock_path() const { return join_path(collection, layout_of(engine).lock_file); }

std::optional<std::uint8_t> Site::state_number() const {
  const auto states = layout_of(engine).states;
  if (state.empty() && !states.empty()) return std::nullopt;
  return static_cast<std::uint8_t>(std::ranges::find(states, state) - states.begin());
}

}  // namespace storhfs
