// What an editor does at once. editor_pending.cpp has what it does later.
#include "fusefs/save/editor.h"

#include <fmt/core.h>

#include "engine/format/detection.h"
#include "engine/format/layout.h"
#include "engine/json/encoding.h"
#include "engine/os/access.h"
#include "engine/store/engines.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

constexpr Duration kBatchDelay = std::chrono::milliseconds(200);

}  // namespace

void Editor::observe(Observer observer) {
  const std::scoped_lock lock(mutex_);
  observer_ = std::move(observer);
}

void Editor::tell(const std::vector<RecordId>& records, bool listing_changed) {
  std::unique_lock lock(mutex_);
  const Observer observer = observer_;
  lock.unlock();
  if (observer) observer(records, listing_changed);
}

std::shared_ptr<CollectionWriter> Editor::writer_for(const Site& site) {
  std::shared_ptr<CollectionWriter> earlier;
  const std::scoped_lock lock(mutex_);
  if (!writer_ || writer_->site() != site)
    earlier = std::exchange(
        writer_,
        traits_of(site.engine).make_writer(services_.store.workspace(), site, services_.options.writer));
  return writer_;
}

std::shared_ptr<CollectionWriter> Editor::writer() {
  return writer_for(find_site(services_.store.root(), path_).value_or(Site{Engine::kDocuments, path_}));
}

std::optional<FileStat> Editor::stored_stat(const SavedName& saved_name) {
  return writer()->stat(saved_name);
}

void Editor::require_write(const Caller& caller, const SavedName& saved_name) {
  if (!needs_no_check(caller)) writer()->require_write(caller, saved_name);
}

FileStat Editor::usual_stat(CollectionWriter& engine, const SavedName& saved_name) {
  if (const auto change = saved_name ? pending_.find(*saved_name) : std::nullopt; change && change->content)
    return change->content->stat();
  if (const auto stored = engine.stat(saved_name)) return *stored;
  // In a log or a queue the file that will hold it is there already.
  const Directory& root = services_.store.root();
  const auto holder = engine.site().engine == Engine::kDocuments
                          ? std::nullopt
                          : root.stat_of(engine.backing_path(saved_name));
  const FileStat directory = holder ? *holder : root.open_directory(engine.site().collection).stat();
  return {.uid = directory.uid,
          .gid = directory.gid,
          .mode = static_cast<std::uint16_t>(S_IFREG | (directory.mode & DEFFILEMODE))};
}

void Editor::require_size(std::uint64_t size) const {
  if (size <= services_.options.max_record_size) return;
  throw Error(EFBIG, fmt::format("larger than the limit of {} bytes (max_record_size)",
                                 services_.options.max_record_size));
}

/// Throws if a unique value is taken for good. Returns the records whose pending changes would free one.
std::vector<RecordId> Editor::changes_in_the_way(const RecordId& id, const std::vector<UniqueClaim>& claims) {
  std::vector<RecordId> in_the_way;
  for (const UniqueClaim& claim : claims) {
    if (const auto other = pending_.claimant(claim); other && *other != id) throw claim.clash_with(*other);
    if (!claim.holder) continue;
    if (!pending_.find(*claim.holder)) throw claim.clash_with(*claim.holder);
    in_the_way.push_back(*claim.holder);
  }
  return in_the_way;
}

void Editor::check(const SavedName& saved_name, const std::string& bytes) {
  if (put_backs_.expects(saved_name, bytes, now())) return;
  const std::string text = to_plain_utf8(bytes);
  if (saved_name) {
    vet(*writer(), *saved_name, text);
  } else {
    Description::parse(text);
  }
}

Editor::Vetted Editor::vet(CollectionWriter& engine, const RecordId& id, const std::string& text) {
  for (int attempt = 0;; ++attempt) {
    const std::uint64_t finished = finished_;
    Vetted vetted{engine.check(id, text), {}};
    try {
      vetted.in_the_way = changes_in_the_way(id, vetted.claims);
      if (finished == finished_ || attempt > 0) return vetted;
    } catch (const ContentError&) {
      if (finished == finished_ || attempt > 0) throw;
    }
    // A batch moved from memory to the store between the two looks.
  }
}

bool Editor::drop_put_back(const SavedName& saved_name, const std::string& bytes) {
  if (!put_backs_.expects(saved_name, bytes, now())) return false;
  put_backs_.forget(saved_name);
  if (!saved_name) return true;
  cancel_removal(*saved_name);
  const auto change = pending_.find(*saved_name);
  const auto current = change ? change->content : writer()->read(*saved_name);
  if (!current || current->read_all() != bytes) {
    keep_refused(
        saved_name, bytes, {},
        Error(
            ESTALE,
            "the backup from before a refused save was not put back, because the record has changed since"));
  }
  return true;
}

void Editor::save(const Caller& caller, const SavedName& saved_name, const std::string& bytes,
                  const AttributeChange& attributes, const How& how) {
  require_size(bytes.size());
  if (drop_put_back(saved_name, bytes)) return;
  std::string text = to_plain_utf8(bytes);
  require_size(text.size());
  if (saved_name) {
    save_record(caller, *saved_name, std::move(text), attributes, how);
  } else {
    save_description(caller, Description::parse(text), attributes);
  }
  put_backs_.forget(saved_name);
}

void Editor::save_record(const Caller& caller, const RecordId& id, std::string text,
                         const AttributeChange& attributes, const How& how) {
  const Directory& root = services_.store.root();
  const auto site = find_site(root, path_);
  const auto engine = writer_for(site.value_or(Site{Engine::kDocuments, path_}));
  Vetted vetted = vet(*engine, id, text);
  if (!vetted.in_the_way.empty()) {
    carry_out(caller, [&](const Change& change) {
      return change.content || std::ranges::count(vetted.in_the_way, change.id) > 0;
    });
    vetted = vet(*engine, id, text);
  }
  const bool is_collection = site.has_value();
  if (!is_collection && !root.names(join_path(path_, layout::kData)).empty()) {
    throw Error(EEXIST, "this directory has one named data, which a collection needs for its records");
  }
  const bool batched = services_.options.commit == CommitMode::kBatch;
  if (batched && (how.when == When::kNow || pending_.full())) flush(caller, false);
  // An edit of a job that waits in the batch is no different from its first save.
  const auto waiting = pending_.find(id);
  const bool is_edit = waiting && waiting->content ? waiting->is_edit : how.is_edit;
  if (batched && how.when != When::kNow && is_collection) {
    FileStat stat = usual_stat(*engine, id);
    stat.atime = stat.mtime = stat.ctime = services_.store.os().wall_time();
    defer({.id = id,
           .content = std::make_shared<Content>(attributes.applied_to(stat), std::move(text)),
           .attributes = attributes,
           .claims = std::move(vetted.claims),
           .is_edit = is_edit},
          kBatchDelay);
    return;
  }
  cancel_removal(id);
  try {
    commit_one(*engine, caller,
               {id, Put{std::move(text), attributes, is_edit ? JobRule::kHere : JobRule::kAnywhere}});
  } catch (...) {
    tell({id}, false);  // After a failed sync the store may have either version.
    throw;
  }
  tell({id}, false);
}

void Editor::save_description(const Caller& caller, const Description& description,
                              const AttributeChange& attributes) {
  flush(caller, true);
  const auto engine = detect_engine(services_.store.root(), path_);
  const EngineLayout& wanted = layout_of(description.engine);
  if (engine != description.engine) {
    for (const std::string& name : services_.store.root().names(path_)) {
      if ((wanted.owns(name) || wanted.has_state(name)) &&
          !services_.store.root().names(join_path(path_, name)).empty()) {
        throw Error(EEXIST, fmt::format("this directory has one named {}, which a {} collection needs", name,
                                        wanted.name));
      }
    }
  }
  if (engine && engine != description.engine) {
    try {
      dissolve(caller);
    } catch (const Error& error) {
      if (error.code() != ENOTEMPTY) throw;
      throw ContentError({}, fmt::format("the engine cannot change from {} to {}: {}",
                                         layout_of(*engine).name, wanted.name, error.what()));
    }
  }
  const auto describer = writer_for({description.engine, path_});
  describer->describe(caller, description);
  describer->set_attributes(caller, std::nullopt, attributes);
  tell({}, false);
}

void Editor::move_to_state(const Caller& caller, const RecordId& id, Editor& target) {
  flush(caller, false);
  target.flush(caller, false);
  if (pending_.find(id)) throw Error(ENOENT, id.file_name() + " is gone");
  const Mutation move{id, MoveToState{target.writer()->site().state}, Expected::any_version()};
  const Outcome outcome = writer()->commit(caller, std::span(&move, 1)).front();
  if (std::holds_alternative<Conflict>(outcome)) throw Error(ENOENT, id.file_name() + " is gone");
  require_success(outcome);
  target.cancel_removal(id);
  tell({id}, false);
  target.tell({id}, false);
}

void Editor::dissolve(const Caller& caller) {
  flush(caller, true);
  if (detect_engine(services_.store.root(), path_)) writer()->dissolve(caller);
}

std::string Editor::keep_refused(const SavedName& saved_name, std::string_view bytes,
                                 const AttributeChange& attributes, const Error& error) {
  Refusals::Subject subject{join_path(path_, saved_name ? saved_name->file_name() : kDescriptionName),
                            path_,
                            {::geteuid(), ::getegid(), S_IRUSR | S_IWUSR}};
  try {
    subject.backing_path = writer()->backing_path(saved_name);
    subject.owner = Ownership::of(usual_stat(*writer(), saved_name));
    subject.owner.mode &= attributes.mode.value_or(ALLPERMS) | S_IRUSR;
  } catch (const Error& failure) {
    services_.store.log().write(LogLevel::kDebug, failure.what());  // Then it is for our own user alone.
  }
  return services_.refusals.add(subject, bytes, error);
}

std::string Editor::refuse(const SavedName& saved_name, std::string_view bytes,
                           const AttributeChange& attributes, const Error& error, const ContentPtr& base) {
  if (saved_name) cancel_removal(*saved_name);
  const auto base_bytes = base && base->stat().size <= services_.options.max_record_size
                              ? std::optional(base->read_all())
                              : std::nullopt;
  put_backs_.refused(saved_name, base_bytes, now());
  return keep_refused(saved_name, bytes, attributes, error);
}

void Editor::set_attributes(const Caller& caller, const SavedName& saved_name,
                            const AttributeChange& attributes) {
  if (!saved_name || !pending_.set_attributes(*saved_name, attributes))
    writer()->set_attributes(caller, saved_name, attributes);
  if (saved_name) tell({*saved_name}, false);
}

}  // namespace storhfs
