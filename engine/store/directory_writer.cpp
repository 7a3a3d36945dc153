#include "engine/store/directory_writer.h"

#include "engine/durable/collection_lock.h"
#include "engine/format/catalog.h"
#include "engine/format/detection.h"
#include "engine/format/layout.h"
#include "engine/store/documents_to_log.h"
#include "engine/store/engines.h"
#include "engine/util/path.h"

#include <fmt/format.h>
#include "engine/format/partitions.h"
#include "engine/os/access.h"

namespace storhfs {
namespace {

/// A description that follows the first record this soon was written at the same time, by the same person.
constexpr Duration kTimeToDescribe = std::chrono::seconds(5);

}  // namespace

std::shared_ptr<CollectionWriter> DirectoryWriter::writer_for(const Site& site) {
  std::shared_ptr<CollectionWriter> earlier;  // It may wait for a lock when it ends, so not under the mutex.
  const Lock lock(mutex_);
  if (!writer_ || writer_->site() != site)
    earlier = std::exchange(writer_, traits_of(site.engine).make_writer(workspace_, site, options_));
  return writer_;
}

std::shared_ptr<CollectionWriter> DirectoryWriter::current() {
  return writer_for(find_site(root(), path_).value_or(Site{Engine::kDocuments, path_}));
}

std::shared_ptr<CollectionWriter> DirectoryWriter::find_current() {
  const auto site = find_site(root(), path_);
  return site ? writer_for(*site) : nullptr;
}

void DirectoryWriter::with_current(FunctionRef<void(CollectionWriter&)> work) {
  constexpr int kAttempts = 4;
  for (int attempt = 1;; ++attempt) {
    const auto site = find_site(root(), path_);
    if (!site) {
      if (!root().names(join_path(path_, layout::kData)).empty())
        throw Error(EEXIST, "this directory has one named data, which a collection needs for its records");
      if (!partitions_of(root(), path_).empty())
        throw Error(EPERM,
                    "this is a partitioned log, whose application reads only the directories in partitions/");
      first_record_at_ = root().os().now();
    }
    try {
      work(*writer_for(site.value_or(Site{Engine::kDocuments, path_})));
      return;
    } catch (const EngineChanged&) {
      if (attempt == kAttempts) throw;
    }
  }
}

LockPtr DirectoryWriter::lock(const Caller& caller) {
  LockPtr taken;
  with_current([&](CollectionWriter& writer) { taken = writer.lock(caller); });
  return taken;
}

std::vector<Outcome> DirectoryWriter::commit(const Caller& caller, std::span<const Mutation> mutations) {
  std::vector<Outcome> outcomes;
  with_current([&](CollectionWriter& writer) { outcomes = writer.commit(caller, mutations); });
  return outcomes;
}

void DirectoryWriter::require_free_names(const EngineLayout& wanted) const {
  const Occupants occupants = Occupants::of(root(), path_);
  for (const std::string& name : root().names(path_)) {
    if ((wanted.owns(name) || wanted.has_state(name)) && !occupants.own(name) &&
        !root().names(join_path(path_, name)).empty())
      throw Error(EEXIST, fmt::format("this directory has one named {}, which a {} collection needs", name,
                                      wanted.name));
  }
}

/// The caller holds lock_engines().
void DirectoryWriter::make_way_for(const Caller& caller, Engine wanted) {
  const auto engine = detect_engine(root(), path_);
  if (engine == wanted) return;
  require_free_names(layout_of(wanted));
  if (!engine) return;
  try {
    if (Occupants::of(root(), path_).engines == std::vector{Engine::kDocuments} && wanted == Engine::kLog &&
        first_record_at_.load() > root().os().now() - kTimeToDescribe) {
      turn_documents_into_log(caller, workspace_, path_);
    } else {
      dissolve(caller);
    }
  } catch (const Error& error) {
    if (error.code() != ENOTEMPTY) throw;
    throw ContentError({}, fmt::format("the engine cannot change from {} to {}: {}", layout_of(*engine).name,
                                       layout_of(wanted).name, error.what()));
  }
}

void DirectoryWriter::describe(const Caller& caller, const Description& description,
                               const AttributeChange& attributes) {
  const bool same_engine = detect_engine(root(), path_) == description.engine;
  if (same_engine) {
    writer_for({description.engine, path_})->require_change(caller, std::nullopt, attributes);
  } else {
    require_write_in(caller, root(), path_);
  }
  const CallerWithLock describer(caller, same_engine ? nullptr : lock_engines(caller, workspace_.tree()));
  if (!same_engine) make_way_for(describer, description.engine);
  const auto writer = writer_for({description.engine, path_});
  if (writer->describe(describer, description) == Restart::kNeeded) {
    if (const auto users = CollectionUsers::of(root(), writer->site()); !users.empty())
      workspace_.findings().set("restart " + path_, writer->backing_path(std::nullopt),
                                {restart_advice(writer->site(), users)});
  }
  first_record_at_ = Instant::min();
  writer->set_attributes(describer, std::nullopt, attributes);
}

void DirectoryWriter::dissolve(const Caller& caller) {
  const Occupants occupants = Occupants::of(root(), path_);
  if (occupants.engines.empty()) return;
  for (const Omission& omission : Catalog::of(caller, root(), path_).omissions) {
    if (omission.shown_in == path_) throw Error(ENOTEMPTY, omission.text());
  }
  // storh's command line may have left other engines' files here. Each shows once the one before it is gone.
  for (std::size_t left = engine_layouts().size(); left > 0 && detect_engine(root(), path_); --left)
    current()->dissolve(caller);
}

}  // namespace storhfs
