#include "engine/bulk/undo/undo.h"

#include <algorithm>

#include "engine/format/detection.h"
#include "engine/history/recording.h"
#include "engine/os/access.h"
#include "engine/os/accounts.h"
#include "engine/store/workspace.h"
#include "engine/util/path.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

using UndoResult = RecordUndo::Result;

bool is_change(const HistoryReader::Found& found) { return !is_undo_marker(found.head().kind); }

/// The directory whose writer makes the change.
std::string directory_to_write(const HistoryEntry& change) {
  const std::optional<RecordImage>& image = change.after ? change.after : change.before;
  return join_path(change.collection, image ? image->state : "");
}

/// As much of `wanted` as the keepers of its entries could give a file in `directory` themselves.
Ownership vouched(Ownership wanted, const std::set<uid_t>& keepers, FunctionRef<FileStat()> directory) {
  for (const uid_t keeper : keepers) {
    if (needs_no_check(Caller(keeper, 0, 0))) continue;
    const FileStat usual = directory();
    if (wanted.uid != keeper) wanted.uid = usual.uid;
    if (std::ranges::count(groups_of_account(keeper).value_or(std::vector<gid_t>()), wanted.gid) == 0)
      wanted.gid = usual.gid;
  }
  return wanted;
}

Mutation mutation_for(const Directory& root, const RecordUndo& undo) {
  const HistoryEntry& change = undo.change;
  const RecordId id = change.id.value_or(RecordId());
  if (!change.after) return {id, Remove{}, Expected::anything(), change.provenance};
  Put put{.bytes = change.after->bytes, .schema_rule = SchemaRule::kWaived};
  if (!change.before || change.before->owner != change.after->owner) {
    const Ownership owner = vouched(change.after->owner, undo.keepers,
                                    [&] { return root.open_directory(change.collection).stat(); });
    put.attributes = {.mode = owner.mode, .uid = owner.uid, .gid = owner.gid, .acl = owner.acl};
  }
  return {id, std::move(put), Expected::anything(), change.provenance};
}

bool is_same_image(const std::optional<RecordImage>& left, const std::optional<RecordImage>& right) {
  const auto parts = [](const RecordImage& image) {
    return std::tie(image.bytes, image.state, image.owner, image.turns);
  };
  return left && right ? parts(*left) == parts(*right) : !left && !right;
}

/// How the version that `change` has brought back breaks the schema; empty if it does not.
std::string schema_warning(CollectionWriter& engine, const HistoryEntry& change) {
  try {
    if (change.after)
      engine.check_schema(change.after->bytes, [&] {
        return change.before ? std::make_shared<Content>(FileStat(), change.before->bytes) : nullptr;
      });
    return {};
  } catch (const ContentError& error) {
    return error.problem();
  } catch (const Error& error) {
    return error.what();
  }
}

}  // namespace

Undo::Undo(BulkTarget& target, VisibleHistory& history, EntryRun entries, UndoRules rules, Observer observer)
    : target_(target), history_(history), rules_(std::move(rules)), observer_(std::move(observer)) {
  find_entries_of_jobs(entries);
  while (!entries.empty()) {
    const HistoryReader::Found& first = entries.front();
    const EntryRun run(entries.begin(), std::ranges::find_if(entries, [&](const HistoryReader::Found& found) {
                         return found.head().record != first.head().record ||
                                found.source->collection != first.source->collection;
                       }));
    entries = entries.subspan(run.size());
    // Markers at the old end say nothing of what the record needs.
    EntryRun changes = run;
    while (changes.size() > 1 && !is_change(changes.back())) changes = changes.first(changes.size() - 1);
    const HistoryReader::Found& oldest = changes.back();
    const auto move = oldest.head().kind == ChangeKind::kMove ? history.reader().load(oldest) : std::nullopt;
    // The undo of a move onto another record has both versions too, but it is the half that leaves.
    const bool has_arrived =
        move && move->provenance.counterpart && move->after && (!move->before || !oldest.head().is_undo);
    const Phase phase = has_arrived ? Phase::kMovesAhead : Phase::kRecords;
    queue(first.head().record == record_key(std::nullopt) ? Phase::kDescriptions : phase).push_back({run});
  }
  // In the order in which they were changed, which is mostly that of their ids.
  for (const Phase phase : {Phase::kMovesAhead, Phase::kRecords}) {
    std::ranges::sort(queue(phase), [](const Work& left, const Work& right) {
      const auto order = left.collection() <=> right.collection();
      return std::is_neq(order) ? std::is_lt(order) : right.run.back().is_newer_than(left.run.back());
    });
  }
}

void Undo::find_entries_of_jobs(EntryRun entries) {
  std::map<std::string, bool> is_queue;
  std::map<std::pair<std::string, std::uint64_t>, WallTime> oldest;
  for (const HistoryReader::Found& found : entries) {
    const std::string& collection = found.source->collection;
    const auto [known, is_new] = is_queue.try_emplace(collection);
    if (const auto engine = is_new ? detect_engine(root(), collection) : std::nullopt)
      known->second = layout_of(*engine).has_jobs();
    if (known->second && is_change(found)) oldest[{collection, found.head().record}] = found.head().time;
  }
  if (oldest.empty()) return;
  for (const HistoryReader::Found& found :
       history_.reader().newest([&](const EntryHead& head, const std::string& collection) {
         const auto job = oldest.find({collection, head.record});
         return job != oldest.end() && head.time >= job->second && !is_undo_marker(head.kind);
       }))
    entries_of_jobs_[{found.source->collection, found.head().record}].push_back(found);
}

std::size_t Undo::left() const {
  std::size_t count = 0;
  for (const auto& phase : phases_) count += phase.size();
  for (const auto& [path, batch] : batches_) count += batch.undos.size();
  return count;
}

std::optional<RecordUndo> Undo::load(const Caller& caller, EntryRun run) {
  const auto change = std::ranges::find_if(run, is_change);
  auto newest = history_.reader().load(change != run.end() ? *change : run.front());
  if (!newest) return RecordUndo{.entries = run, .result = UndoResult::kUnreadable};
  return history_.may_read(caller, *newest) ? std::optional(RecordUndo{run, std::move(*newest)})
                                            : std::nullopt;
}

std::optional<RecordImage> Undo::image_of(const HistoryEntry& entry, CollectionWriter* engine) {
  const RecordId id = entry.id.value_or(RecordId());
  if (engine == nullptr) return std::nullopt;
  auto current = engine->image(id);
  // A job that came before its queue's description was recorded as a document in its state's directory.
  if (current && !engine->site().state.empty() && std::exchange(current->state, "") != engine->site().state)
    throw ChangedForGood("a worker has moved the job since");
  const auto pending =
      current ? target_.pending(join_path(entry.collection, current->state), id) : std::nullopt;
  return pending && !*pending ? std::nullopt : current;
}

std::vector<UniqueClaim> Undo::plan(const Caller& caller, RecordUndo& undo, CollectionWriter* engine) {
  const HistoryEntry& newest = undo.newest;
  try {
    if (engine != nullptr && engine->site().state.empty() &&
        engine->site().layout().has_jobs() != layout_of(newest.engine).has_jobs())
      throw ChangedSince("the collection has another engine now");
    if (engine != nullptr) engine->require_write(caller, newest.id);
    if (engine == nullptr) require_write_in(caller, root(), newest.collection);
    const auto size_of = [](const std::optional<RecordImage>& image) {
      return image ? image->bytes.size() : 0;
    };
    const auto room = target_.room_to_parse(caller, std::max(size_of(newest.before), size_of(newest.after)));
    const auto since = entries_of_jobs_.find({newest.collection, record_key(newest.id)});
    undo.plan(caller, history_, rules_, image_of(newest, engine),
              since != entries_of_jobs_.end() ? since->second : EntryRun());
    const bool has_values =
        undo.result == UndoResult::kOpen && engine != nullptr && engine->site().layout().has_indexes;
    if (!has_values || !undo.change.after || !newest.id) return {};
    auto foreseen = forecast_.check(newest.collection, *newest.id, undo.change.after->bytes);
    return foreseen ? std::move(*foreseen) : engine->check(*newest.id, undo.change.after->bytes);
  } catch (const Error& error) {
    undo.skip(caller, root(), error);
  }
  return {};
}

std::optional<Undo::Phase> Undo::later_phase(Phase phase, const Work& work, const RecordUndo& undo,
                                             const std::vector<UniqueClaim>& claims) {
  using enum Phase;
  if (phase == kMovesAhead) return kMoves;
  const bool leaves = phase == kMoves || phase == kLastMoves;
  const bool has_moved =
      std::ranges::any_of(work.run, [](const auto& found) { return found.head().kind == ChangeKind::kMove; });
  if (phase == kMoves && !back_.contains(work.record())) return kLastMoves;
  if ((leaves && !back_.contains(work.record())) || (has_moved && skipped_.contains(work.record())))
    throw ChangedForGood("it was moved, and the other half of that move cannot be undone");
  for (const UniqueClaim& claim : claims) {
    if (claim.holder && (phase == kRecords || phase == kMoves)) return kEntangled;
    if (claim.holder && (claim.holder == work.blocked_by || leaves)) throw claim.clash_with(*claim.holder);
  }
  for (const UniqueClaim& claim : claims) {
    if (rules_.is_dry_run) claimed_.claim(undo.newest.id.value_or(RecordId()), claim);
  }
  return std::nullopt;
}

void Undo::make_directories(const Caller& caller, const HistoryEntry& entry) {
  std::string path;
  std::size_t depth = 0;
  for (const std::string_view name : split(entry.collection, '/')) {
    const std::string parent = std::exchange(path, join_path(path, name));
    if (++depth >= entry.directories.size()) continue;
    target_.make_directory(caller, path, [&](const Directory& above) {
      if (const std::string reason = why_name_is_hidden(Occupants::of(root(), parent), name); !reason.empty())
        throw Error(EPERM, reason);
      return vouched(entry.directories[depth], {entry.keeper}, [&] { return above.stat(); });
    });
  }
}

Undo::Batch* Undo::take_record(const Caller& caller, Phase phase, const Work& work,
                               std::shared_ptr<CollectionWriter>& engine) {
  auto loaded = load(caller, work.run);
  if (!loaded) return nullptr;
  RecordUndo& undo = *loaded;
  const auto claims =
      undo.result == UndoResult::kOpen ? plan(caller, undo, engine.get()) : std::vector<UniqueClaim>();
  try {
    const bool can_go_back = undo.result == UndoResult::kOpen || undo.result == UndoResult::kNeedless;
    if (const auto later = can_go_back ? later_phase(phase, work, undo, claims) : std::nullopt) {
      queue(*later).push_back({work.run});
      return nullptr;
    }
    if (can_go_back && rules_.is_dry_run) {
      forecast_.change_record(undo.change);
    } else if (undo.result == UndoResult::kOpen) {
      if (!engine) {
        make_directories(caller, undo.newest);
        DirectoryWriter& writer = target_.writer(work.collection());
        writer.describe(caller, {undo.newest.engine, {}}, {},
                        {.operation = rules_.operation, .undoes = undo.change.provenance.undoes});
        engine = writer.find_current();
      }
      const std::string directory = directory_to_write(undo.change);
      Batch& batch = batches_.try_emplace(directory, target_, directory).first->second;
      batch.writer.add(mutation_for(root(), undo), undo.change.before ? undo.change.before->bytes.size() : 0);
      batch.undos.push_back(std::move(undo));
      if (work.needs_next) batch.after_refusal = AfterRefusal::kJudgeTheRestAgain;
      return &batch;
    }
  } catch (const Error& error) {
    if (error.code() == EINTR) throw;
    undo.skip(caller, root(), error);
  }
  if (undo.result == UndoResult::kOpen) undo.result = UndoResult::kChanged;
  conclude(undo);
  return nullptr;
}

void Undo::take_records(const Caller& caller, Phase phase) {
  std::deque<Work>& works = queue(phase);
  const std::string collection = works.front().collection();
  std::erase_if(batches_, [&](const auto& batch) { return !is_at_or_below(batch.first, collection); });
  auto engine = target_.writer(collection).find_current();
  for (std::size_t idle = 0; !works.empty() && works.front().collection() == collection;) {
    const Work work = works.front();
    const Batch* batch = take_record(caller, phase, work, engine);
    works.pop_front();
    if (work.needs_next) continue;
    if (batch != nullptr ? !batch->writer.has_room() : ++idle == bulk_limits::kLargestBatch) break;
    caller.stop_if_interrupted();
  }
}

void Undo::order_entangled(const Caller& caller) {
  std::deque<Work>& entangled = queue(Phase::kEntangled);
  const std::string collection = entangled.front().collection();
  const auto engine = target_.writer(collection).find_current();
  std::vector<Work> works;
  std::vector<Claimant> claimants;
  std::unordered_set<RecordId> leaving;
  for (const Work& work : entangled) {
    caller.stop_if_interrupted();
    auto undo = work.collection() == collection ? load(caller, work.run) : std::nullopt;
    if (!undo) continue;
    works.push_back(work);
    Claimant& claimant = claimants.emplace_back(Claimant{undo->newest.id.value_or(RecordId())});
    for (const UniqueClaim& claim :
         undo->result == UndoResult::kOpen ? plan(caller, *undo, engine.get()) : std::vector<UniqueClaim>()) {
      if (claim.holder && !(rules_.is_dry_run && back_.contains(record_key(claim.holder))))
        claimant.holders.push_back(*claim.holder);
    }
    if (undo->result == UndoResult::kOpen) leaving.insert(claimant.id);
  }
  std::erase_if(entangled, [&](const Work& work) { return work.collection() == collection; });

  // A record that stays as it is keeps its values. So those that wait for one of them stay too.
  const auto stays = [&](const RecordId& holder) { return !leaving.contains(holder); };
  for (const std::vector<std::size_t>& group : groups_in_writing_order(claimants)) {
    const bool is_blocked = std::ranges::any_of(
        group, [&](std::size_t each) { return std::ranges::any_of(claimants[each].holders, stays); });
    for (const std::size_t number : group) {
      if (is_blocked) leaving.erase(claimants[number].id);
    }
    for (const std::size_t number : group) {
      const std::vector<RecordId>& holders = claimants[number].holders;
      Work& work = queue(Phase::kOrdered).emplace_back(works[number]);
      work.needs_next = number != group.back();
      if (const auto holder = std::ranges::find_if(holders, stays); holder != holders.end())
        work.blocked_by = *holder;
    }
  }
}

void Undo::commit(const Caller& caller, Batch& batch) {
  const auto engine = target_.writer(batch.undos.front().newest.collection).find_current();
  auto next = batch.undos.begin();
  const auto plan_again_if_changed = [&](std::optional<Mutation>& mutation) {
    RecordUndo& undo = *next++;
    try {
      if (is_same_image(image_of(undo.newest, engine.get()), undo.change.before)) return;
      plan(caller, undo, engine.get());
      if (undo.result == UndoResult::kOpen && directory_to_write(undo.change) != batch.writer.path())
        throw ChangedForGood("a worker has moved the job since");
      if (undo.result == UndoResult::kOpen) mutation = mutation_for(root(), undo);
    } catch (const Error& error) {
      undo.skip(caller, root(), error);
    }
    if (undo.result != UndoResult::kOpen) mutation.reset();
  };
  for (const BulkWriter::Done& done :
       batch.writer.commit(caller, batch.after_refusal, {plan_again_if_changed})) {
    RecordUndo& undo = batch.undos[done.number];
    try {
      require_done(done.outcome);
      undo.result =
          std::holds_alternative<Applied>(done.outcome) ? UndoResult::kChanged : UndoResult::kNeedless;
    } catch (const Error& error) {
      undo.skip(caller, root(), error);
    }
  }
  if (!batch.writer.empty()) return;
  batch.after_refusal = AfterRefusal::kGoOn;
  for (const RecordUndo& undo : std::exchange(batch.undos, {})) conclude(undo);
}

void Undo::change_description(const Caller& caller, const RecordUndo& undo) {
  const HistoryEntry& change = undo.change;
  if (rules_.is_dry_run) {
    forecast_.change_description(caller, change);
    return;
  }
  make_directories(caller, undo.newest);
  DirectoryWriter& writer = target_.writer(change.collection);
  if (change.after) writer.describe(caller, Description::parse(change.after->bytes), {}, change.provenance);
  if (!change.after) writer.dissolve(caller, change.provenance);
  target_.announce(change.collection, {});
}

void Undo::take_description(const Caller& caller, Phase phase) {
  const Work work = queue(phase).front();
  auto undo = load(caller, work.run);
  bool is_too_early = false;
  try {
    DirectoryWriter& writer = target_.writer(work.collection());
    if (undo && undo->result == UndoResult::kOpen) {
      if (const auto engine = writer.find_current()) engine->require_write(caller, std::nullopt);
      require_write_in(caller, root(), work.collection());
      undo->plan(caller, history_, rules_,
                 stored_image(target_.workspace(), work.collection(), std::nullopt));
    }
    if (undo && undo->result == UndoResult::kOpen) {
      change_description(caller, *undo);
      undo->result = UndoResult::kChanged;
    }
  } catch (const Error& error) {
    if (error.code() == EINTR) throw;
    if (undo) undo->skip(caller, root(), error);
    is_too_early = phase == Phase::kDescriptions && (error.code() == ENOTEMPTY || error.code() == EBADMSG);
  }
  queue(phase).pop_front();
  if (is_too_early) queue(Phase::kLastDescriptions).push_back(work);
  if (undo && !is_too_early) conclude(*undo);
}

void Undo::conclude(const RecordUndo& undo) {
  const HistoryEntry& newest = undo.newest;
  if (undo.result == UndoResult::kNeedless) {
    needless_[newest.collection].push_back({.kind = ChangeKind::kUndoNeedless,
                                            .engine = newest.engine,
                                            .collection = newest.collection,
                                            .id = newest.id,
                                            .provenance = undo.change.provenance,
                                            .backing_path = newest.backing_path,
                                            .directories = newest.directories});
  }
  if (is_undo_marker(newest.kind)) return;  // Only its own marker is to be written.
  const bool is_back = undo.result == UndoResult::kChanged || undo.result == UndoResult::kNeedless;
  (is_back ? back_ : skipped_).insert(undo.entries.front().head().record);
  const bool has_new_bytes = undo.result == UndoResult::kChanged && newest.id && undo.change.after;
  DirectoryWriter* writer = has_new_bytes ? &target_.writer(directory_to_write(undo.change)) : nullptr;
  auto engine = writer != nullptr ? writer->last_writer() : nullptr;
  if (writer != nullptr && !engine) engine = writer->find_current();
  observer_(undo, engine ? schema_warning(*engine, undo.change) : "");
}

void Undo::record_needless() {
  auto all = std::exchange(needless_, {});
  History& history = target_.workspace().history();
  if (all.empty() || rules_.is_dry_run || !history.settings().is_on()) return;
  try {
    for (auto& [collection, markers] : all) {
      Recording recording(history, collection);
      for (HistoryEntry& marker : markers) recording.add(std::move(marker));
      recording.make_durable();
      recording.confirm();
    }
  } catch (const HistoryUnwritable&) {
    return;  // The next plain undo only meets these records again.
  }
}

void Undo::step(const Caller& caller) {
  const auto open =
      std::ranges::find_if(batches_, [](const auto& batch) { return !batch.second.undos.empty(); });
  const auto phase =
      static_cast<Phase>(std::ranges::find_if_not(phases_, &std::deque<Work>::empty) - phases_.begin());
  if (open != batches_.end()) {
    commit(caller, open->second);
  } else if (phase == Phase::kDescriptions || phase == Phase::kLastDescriptions) {
    take_description(caller, phase);
  } else if (phase == Phase::kEntangled) {
    order_entangled(caller);
  } else {
    take_records(caller, phase);
  }
  record_needless();
}

}  // namespace storhfs
