#include "fusefs/tasks/collection_undo.h"

#include <algorithm>

#include "engine/format/detection.h"
#include "engine/history/recording.h"
#include "engine/os/access.h"
#include "engine/os/accounts.h"
#include "engine/store/record_images.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/tasks/task_path.h"
#include "fusefs/tasks/unique_rehearsal.h"

namespace storhfs {
namespace {

using UndoResult = RecordUndo::Result;

bool is_open(const RecordUndo& undo) { return undo.result == UndoResult::kOpen; }

/// The state whose writer makes the change.
std::string state_to_write(const HistoryEntry& change) {
  const std::optional<RecordImage>& image = change.after ? change.after : change.before;
  return image ? image->state : "";
}

}  // namespace

CollectionUndo::CollectionUndo(const Caller& caller, const TaskServices& services, VisibleHistory& history,
                               const UndoRules& rules, std::string collection)
    : caller_(caller),
      services_(services),
      history_(history),
      rules_(rules),
      collection_(std::move(collection)) {}

DirectorySaves& CollectionUndo::saves_of(const std::string& state) {
  auto& directory = directories_[state];
  if (!directory) directory = services_.directory_at(join_path(collection_, state));
  return directory->saves();
}

std::shared_ptr<CollectionWriter> CollectionUndo::engine() { return saves_of("").writer.find_current(); }

Ownership CollectionUndo::vouched(Ownership wanted, const std::set<uid_t>& keepers,
                                  const std::string& directory) const {
  for (const uid_t keeper : keepers) {
    if (needs_no_check(Caller(keeper, 0, 0))) continue;
    const FileStat usual = root().open_directory(directory).stat();
    if (wanted.uid != keeper) wanted.uid = usual.uid;
    if (std::ranges::count(groups_of_account(keeper).value_or(std::vector<gid_t>()), wanted.gid) == 0)
      wanted.gid = usual.gid;
  }
  return wanted;
}

Mutation CollectionUndo::mutation_for(const RecordUndo& undo, const RecordId& id) const {
  const HistoryEntry& change = undo.change;
  if (!change.after) return {id, Remove{}, Expected::anything(), change.provenance};
  Put put{.bytes = change.after->bytes, .schema_rule = SchemaRule::kWaived};
  if (!change.before || change.before->owner != change.after->owner) {
    const Ownership owner = vouched(change.after->owner, undo.keepers, collection_);
    put.attributes = {.mode = owner.mode, .uid = owner.uid, .gid = owner.gid, .acl = owner.acl};
  }
  return {id, std::move(put), Expected::anything(), change.provenance};
}

void CollectionUndo::make_directories(const HistoryEntry& entry) {
  std::string path;
  std::size_t depth = 0;
  for (const std::string_view name : split(collection_, '/')) {
    const std::string parent = std::exchange(path, join_path(path, name));
    if (++depth >= entry.directories.size() || root().find_directory(path)) continue;
    require_write_in(caller_, root(), parent);
    if (const std::string reason = why_name_is_hidden(Occupants::of(root(), parent), name); !reason.empty())
      throw Error(EPERM, reason);
    Ownership owner = vouched(entry.directories[depth], {entry.keeper}, parent);
    owner.mode |= S_IRWXU;
    services_.top.store().tree().make_directory(root().open_directory(parent, O_RDONLY), std::string(name),
                                                owner);
    services_.directory_at(parent)->watched().catch_up();
  }
}

void CollectionUndo::plan(RecordUndo& undo, CollectionWriter* engine) {
  try {
    const RecordId id = undo.newest.id.value_or(RecordId());
    // A job that came before its queue's description was recorded as a document in its state's directory.
    const bool was_document = engine != nullptr && !engine->site().state.empty();
    if (engine != nullptr && !was_document &&
        (engine->site().engine == Engine::kQueue) != (undo.newest.engine == Engine::kQueue))
      throw ChangedSince("the collection has another engine now");
    auto current = engine != nullptr ? engine->image(id) : std::nullopt;
    if (was_document && current && std::exchange(current->state, "") != engine->site().state)
      throw ChangedSince("a worker has moved the job since");
    if (engine != nullptr) {
      engine->require_write(caller_, id);
    } else {
      require_write_in(caller_, root(), collection_);
    }
    if (const auto pending = current ? saves_of(current->state).overlay.find(id) : std::nullopt;
        pending && pending->is_removal())
      current.reset();
    undo.plan(caller_, history_, std::move(current), rules_.on_later_change);
  } catch (const Error& error) {
    undo.fail(caller_, root(), error);
  }
}

void CollectionUndo::foresee(std::span<RecordUndo> undos) {
  const auto writer = engine();
  for (RecordUndo& undo : undos) plan(undo, writer.get());
}

void CollectionUndo::foresee_together(std::span<RecordUndo> undos) {
  foresee(undos);
  refuse_clashes(engine().get(), undos);
}

void CollectionUndo::refuse_clashes(CollectionWriter* engine, std::span<RecordUndo> undos) const {
  if (engine == nullptr || engine->site().engine != Engine::kDocuments) return;
  refuse_unique_clashes(caller_, root(), *engine, undos, [&](const RecordId& other) {
    return rules_.run == UndoRules::Run::kDry && rules_.back.contains(record_key(other));
  });
}

void CollectionUndo::commit(const Caller& holder, std::span<RecordUndo> undos, AfterRefusal after_refusal) {
  std::map<std::string, std::vector<RecordUndo*>> by_state;
  for (RecordUndo& undo : undos) {
    if (is_open(undo)) by_state[state_to_write(undo.change)].push_back(&undo);
  }
  for (const auto& [state, group] : by_state) {
    DirectorySaves& saves = saves_of(state);
    std::vector<Mutation> mutations;
    std::vector<RecordId> ids;
    for (const RecordUndo* undo : group) {
      mutations.push_back(mutation_for(*undo, ids.emplace_back(undo->change.id.value_or(RecordId()))));
      saves.overlay.cancel_removal(ids.back());
    }
    std::vector<Outcome> outcomes;
    try {
      outcomes = saves.writer.commit(holder, mutations, after_refusal);
    } catch (const Error&) {
      outcomes.assign(group.size(), Refused{std::current_exception()});
    }
    saves.overlay.announce(ids, Overlay::Listing::kAsTheStoreSays);
    for (std::size_t number = 0; number < group.size(); ++number) {
      try {
        require_success(outcomes[number]);
        group[number]->result =
            std::holds_alternative<Applied>(outcomes[number]) ? UndoResult::kChanged : UndoResult::kNeedless;
      } catch (const Error& error) {
        group[number]->fail(caller_, root(), error);
      }
    }
  }
  ++services_.volume().writable().authors().removals;
  // A job that has moved has also left a directory.
  for (const auto& [state, directory] : directories_) directory->watched().catch_up();
}

void CollectionUndo::undo_records(std::span<RecordUndo> undos, AfterRefusal after_refusal) {
  const bool is_real = rules_.run == UndoRules::Run::kReal;
  auto writer = engine();
  // Whoever may change nothing here must not hold up the application either.
  const bool needs_lock = is_real && writer && std::ranges::any_of(undos, [&](RecordUndo& undo) {
                            try {
                              writer->require_write(caller_, undo.newest.id);
                              return true;
                            } catch (const Error&) {
                              return false;
                            }
                          });
  const CallerWithLock holder(caller_, needs_lock ? writer->lock(caller_) : nullptr);
  if (needs_lock)
    flush_saves_in(holder, services_.volume(), HistoryScope::of_records(root(), collection_, {}));
  for (RecordUndo& undo : undos) plan(undo, writer.get());
  if (!is_real || after_refusal == AfterRefusal::kJudgeTheRestAgain) refuse_clashes(writer.get(), undos);
  if (!is_real) {
    for (RecordUndo& undo : undos) undo.result = is_open(undo) ? UndoResult::kChanged : undo.result;
    return;
  }
  if (const auto first = std::ranges::find_if(undos, is_open); !writer && first != undos.end()) {
    make_directories(first->newest);
    saves_of("").writer.describe(caller_, {first->newest.engine, {}}, {},
                                 {.operation = rules_.operation, .undoes = first->change.provenance.undoes});
    for (RecordUndo& undo : undos) undo.result = UndoResult::kOpen;
    undo_records(undos, after_refusal);
    return;
  }
  commit(holder, undos, after_refusal);
}

std::string CollectionUndo::schema_warning(const HistoryEntry& change) {
  if (!change.id || !change.after) return {};
  try {
    const auto writer = saves_of(change.after->state).writer.find_current();
    if (writer)
      writer->check_schema(change.after->bytes, [&] {
        return change.before ? std::make_shared<Content>(FileStat(), change.before->bytes) : nullptr;
      });
    return {};
  } catch (const ContentError& error) {
    return error.problem();
  } catch (const Error& error) {
    return error.what();
  }
}

void CollectionUndo::undo_description(RecordUndo& undo) {
  try {
    if (const auto writer = engine()) writer->require_write(caller_, std::nullopt);
    require_write_in(caller_, root(), collection_);
    undo.plan(caller_, history_, stored_image(services_.top.store().workspace(), collection_, std::nullopt),
              rules_.on_later_change);
    if (!is_open(undo)) return;
    if (rules_.run == UndoRules::Run::kReal) {
      make_directories(undo.newest);
      DirectorySaves& saves = saves_of("");
      if (undo.change.after) {
        saves.writer.describe(caller_, Description::parse(undo.change.after->bytes), {},
                              undo.change.provenance);
      } else {
        saves.writer.dissolve(caller_, undo.change.provenance);
      }
      saves.overlay.announce({}, Overlay::Listing::kAsTheStoreSays);
    }
    undo.result = UndoResult::kChanged;
  } catch (const Error& error) {
    if (error.code() == EINTR) throw;
    undo.fail(caller_, root(), error);
    if (error.code() == ENOTEMPTY || error.code() == EBADMSG) undo.result = UndoResult::kRefused;
  }
}

void CollectionUndo::mark(std::span<const RecordUndo> undos) const {
  History& history = services_.top.store().workspace().history();
  if (rules_.run == UndoRules::Run::kDry || !history.settings().is_on()) return;
  try {
    Recording recording(history, collection_);
    for (const RecordUndo& undo : undos) {
      if (undo.result != UndoResult::kNeedless && undo.result != UndoResult::kSkipped) continue;
      recording.add({.kind = undo.result == UndoResult::kNeedless ? ChangeKind::kUndoNeedless
                                                                  : ChangeKind::kUndoSkipped,
                     .engine = undo.newest.engine,
                     .id = undo.newest.id,
                     .provenance = undo.change.provenance,
                     .backing_path = undo.newest.backing_path,
                     .directories = undo.newest.directories});
    }
    recording.make_durable();
    recording.confirm();
  } catch (const HistoryUnwritable& error) {
    services_.top.store().log().warn(error.what());  // The next plain undo only meets these records again.
  }
}

}  // namespace storhfs
