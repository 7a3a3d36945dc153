#include "fusefs/holds/holdings.h"

#include <algorithm>

#include "engine/util/error.h"
#include "fusefs/holds/limits.h"

namespace storhfs {
namespace {

FieldValues values_written(std::string replaced, std::string stored) {
  const Document before(std::move(replaced));
  const Document after(std::move(stored));
  FieldValues written;
  for_each_difference(before.root(), after.root(), {},
                      [&](const Difference& field) { written.set(field.path, field.after); });
  return written;
}

}  // namespace

template <typename Hold, typename Edit>
void Holdings::change(HoldTable<Hold>& table, HoldKey key, const Edit& edit) {
  bytes_ -= table.bytes();
  table.change(key, edit);
  bytes_ += table.bytes();
  if (bytes_ > hold_limits::kMostBytes) keep_to_budget();
}

template <typename Hold, typename Edit>
void Holdings::change_if_known(HoldTable<Hold>& table, HoldKey key, const Edit& edit) {
  if (table.knows(key)) change(table, key, edit);
}

void Holdings::keep_to_budget() {
  if (os_.now() >= next_sweep_) drop_ended();
  const auto size_of = [](const auto& entry) {
    return std::pair(entry.second->holds.records(), entry.second->holds.bytes());
  };
  const auto shrink = [](auto& table) {
    const std::uint64_t before = table.bytes();
    table.drop_oldest();
    return before - table.bytes();
  };
  // An editor has few records, and a search has many.
  while (bytes_ > hold_limits::kMostBytes) {
    const auto process = std::ranges::max_element(processes_, {}, size_of);
    const auto session = std::ranges::max_element(sessions_, {}, size_of);
    const bool is_process = process != processes_.end() && size_of(*process) > size_of(*session);
    bytes_ -= is_process ? shrink(process->second->holds) : shrink(session->second->holds);
  }
}

void Holdings::drop_ended() {
  std::uint64_t freed = 0;
  std::erase_if(processes_, [&](const auto& entry) {
    const auto& [id, process] = entry;
    const bool is_needless = process.use_count() == 1 && !process->is_anonymous() && has_ended(id.pid);
    if (is_needless) freed += process->holds.bytes();
    return is_needless;
  });
  // A session outlives its leader, and its next process may not have made a request yet.
  std::optional<std::set<pid_t>> living;
  std::erase_if(sessions_, [&](const auto& entry) {
    const pid_t id = entry.first.first;
    if (entry.second.use_count() > 1 || id == 0 || !has_ended(id)) return false;
    if (!living) living = living_sessions();
    if (!living->contains(id)) freed += entry.second->holds.bytes();
    return !living->contains(id);
  });
  bytes_ -= freed;
  sweep_at_size_ = (2 * processes_.size()) + 64;
  next_sweep_ = os_.now() + hold_limits::kBetweenSweeps;
}

std::shared_ptr<SessionHolder> Holdings::enter(SessionId session) {
  auto& found = sessions_[session];
  if (!found) found = std::make_shared<SessionHolder>(session, os_.wall_time());
  return found;
}

ProcessPtr Holdings::enter(ProcessFacts facts, SessionId session) {
  ProcessPtr& found = processes_[facts.id];
  if (!found) found = std::make_shared<ProcessHolder>(std::move(facts), enter(session), os_.wall_time());
  return found;
}

ProcessPtr Holdings::process_at(CallerId caller, Instant now) {
  Lock lock(mutex_);
  if (caller.thread <= 0) return enter({.id = {.started = caller.user}}, {0, caller.user});
  if (const auto known = threads_.find(caller.thread);
      known != threads_.end() && now < known->second.trusted_until) {
    if (ProcessPtr found = known->second.process.lock()) return found;
  }
  lock.unlock();
  ProcessFacts facts = process_of(caller.thread);
  const SessionId session{facts.session, facts.session == 0 ? caller.user : 0};
  lock.lock();

  if (processes_.size() >= sweep_at_size_ || now >= next_sweep_) drop_ended();
  thread_sweeper_.sweep(threads_, [&](const Thread& each) { return now >= each.trusted_until; });
  ProcessPtr found = enter(std::move(facts), session);
  threads_[caller.thread] = {found, now + hold_limits::kThreadTrusted};
  return found;
}

ProcessPtr Holdings::writer(CallerId caller) {
  ProcessPtr found = process(caller);
  Lock lock(mutex_);
  if (found->ancestors) return found;
  lock.unlock();
  std::vector<ProcessId> ancestors = ancestors_in_session(found->facts);
  lock.lock();
  found->ancestors = std::move(ancestors);
  return found;
}

std::uint64_t Holdings::bytes() {
  const Lock lock(mutex_);
  file_open_locked();
  return bytes_;
}

void Holdings::opened(CallerId caller, FileVersion opened) {
  if (opens_ == Opens::kIgnored) return;
  ProcessPtr reader = process(caller);
  const Lock lock(mutex_);
  file_open_locked();
  unfiled_.emplace(std::move(reader), std::move(opened));
}

void Holdings::file_open() {
  if (opens_ == Opens::kIgnored) return;
  const Lock lock(mutex_);
  file_open_locked();
}

void Holdings::file_open_locked() {
  if (!unfiled_) return;
  const ProcessPtr reader = std::move(unfiled_->first);
  const FileVersion opened = std::move(unfiled_->second);
  unfiled_.reset();
  reader->last_key = opened.key;
  reader->last_text = opened.version.text;
  reader->last_state = opened.version.state;
  if (!reader->is_anonymous())
    change(reader->holds, opened.key, [&](ProcessHold& hold) { hold.open(opened.version); });
  change(reader->session->holds, opened.key, [&](SessionHold& hold) { hold.open(opened.version); });
  if (opened.record)
    change(reader->session->holds, *opened.record, [&](SessionHold& hold) { hold.open_field(opened.key); });
}

std::optional<FileVersion> Holdings::open_file(const ProcessPtr& process) {
  const Lock lock(mutex_);
  file_open_locked();
  auto text = process->last_text.lock();
  if (!text || !text->is_open) return std::nullopt;
  return FileVersion{process->last_key, {std::move(text), process->last_state}};
}

void Holdings::opened_in_session(const ProcessPtr& process, HoldKey key, const HeldVersion& version) {
  const Lock lock(mutex_);
  file_open_locked();
  change(process->session->holds, key, [&](SessionHold& hold) { hold.open(version); });
}

void Holdings::backed_up(const ProcessPtr& process, const FileVersion& original) {
  const Lock lock(mutex_);
  file_open_locked();
  change(process->holds, original.key, [&](ProcessHold& hold) { hold.set_aside(original.version); });
  change_if_known(process->session->holds, original.key,
                  [&](SessionHold& hold) { hold.set_aside(original.version); });
}

void Holdings::loaded(const Caller& caller, const RecordId& id, const ContentPtr& text) {
  const ProcessPtr editor = process(CallerId::of(caller));
  auto loader = std::make_shared<Caller>(caller.uid(), caller.gid(), caller.thread(), caller.groups());
  const Lock lock(mutex_);
  editor->loader = std::move(loader);
  change(editor->holds, HoldKeys::of({}, id).loaded, [&](ProcessHold& hold) {
    hold = {};
    if (text) hold.versions.push_back(HeldVersion::of(text, {}));
  });
}

void Holdings::removed(const ProcessPtr& process, HoldKey key, SessionHold::Removal removal) {
  removal.remover = process->facts.id;
  const Lock lock(mutex_);
  file_open_locked();
  change(process->session->holds, key, [&](SessionHold& hold) { hold.removed = std::move(removal); });
}

std::optional<SessionHold::Removal> Holdings::removal_by(const ProcessPtr& process, HoldKey key) {
  const Lock lock(mutex_);
  const SessionHold* hold = process->session->holds.find(key);
  return hold != nullptr && hold->removed && hold->removed->remover == process->facts.id ? hold->removed
                                                                                         : std::nullopt;
}

bool Holdings::is_about_to_put_back(const ProcessPtr& process, HoldKey key) {
  const Lock lock(mutex_);
  file_open_locked();
  const ProcessHold* hold = process->holds.find(key);
  return hold != nullptr && hold->backup && hold->refused;
}

void Holdings::moved_job(const ProcessPtr& process, HoldKey key, const std::string& state) {
  const auto follow = [&](auto& hold) {
    for (HeldVersion& version : hold.versions) version.state = state;
  };
  const Lock lock(mutex_);
  file_open_locked();
  change_if_known(process->holds, key, follow);
  change_if_known(process->session->holds, key, follow);
}

void Holdings::finished_job(const ProcessPtr& process, HoldKey key) {
  const Lock lock(mutex_);
  file_open_locked();
  change_if_known(process->holds, key, [](ProcessHold& hold) { hold = {}; });
  change_if_known(process->session->holds, key, [](SessionHold& hold) { hold.forget_opens(); });
}

bool Holdings::holds(const ProcessPtr& process, HoldKey key) {
  const Lock lock(mutex_);
  file_open_locked();
  const ProcessHold* hold = process->holds.find(key);
  return hold != nullptr && !hold->versions.empty();
}

bool Holdings::may_have_opened(const ProcessPtr& process, HoldKey key) {
  if (opens_ == Opens::kIgnored || holds(process, key)) return true;
  const Lock lock(mutex_);
  return process->is_anonymous() && process->session->holds.find(key) != nullptr;
}

Recollection Holdings::recall(const ProcessPtr& process, const HoldKeys& keys) {
  const Lock lock(mutex_);
  file_open_locked();
  const HoldTable<SessionHold>& of_session = process->session->holds;
  Recollection known{.process = process->holds.copy_of(keys.file),
                     .session = of_session.copy_of(keys.record),
                     .is_anonymous = process->is_anonymous()};
  if (known.session && known.session->removed && !known.session->removed->has_happened())
    known.session->removed.reset();
  if (known.session && std::ranges::count(known.session->refused_files, keys.file) > 0)
    known.session->forget_opens();
  if (auto field = keys.file != keys.record ? of_session.copy_of(keys.file) : std::nullopt;
      field && (!field->versions.empty() || field->dropped)) {
    SessionHold& session = known.session ? *known.session : known.session.emplace();
    session.versions = std::move(field->versions);
    session.dropped = field->dropped;
    session.written_since_open = std::move(field->written_since_open);
    known.has_field_texts = true;
  }
  if (const auto loaded = process->holds.copy_of(keys.loaded);
      loaded && !loaded->versions.empty() && process->loader) {
    known.loaded = loaded->versions.front().content();
    known.loaded_by = process->loader;
  }
  return known;
}

void Holdings::note_written(ProcessHolder& process, const HoldKeys& keys, const FieldValues* values,
                            const VersionStep& step) {
  const FieldValues none;
  const FieldValues& written = values != nullptr ? *values : none;
  HoldTable<SessionHold>& of_session = process.session->holds;
  std::vector<HoldKey> files;
  if (const SessionHold* hold = of_session.find(keys.record)) files = hold->field_files;
  if (keys.file != keys.record && std::ranges::count(files, keys.file) == 0) files.push_back(keys.file);
  for (const HoldKey file : files)
    change_if_known(of_session, file, [&](SessionHold& hold) { hold.write_elsewhere(values, step); });
  const auto note = [&](SessionHold& hold) {
    hold.removed.reset();
    hold.write_elsewhere(values, step);
    hold.written.update(written);
  };
  if (!written.digests.empty() || of_session.knows(keys.record)) change(of_session, keys.record, note);

  files.push_back(keys.record);
  const auto tell = [&](ProcessHold& hold) { hold.fields.by_descendants.update(written); };
  for (const HoldKey file : files) {
    if (file != keys.file) change_if_known(process.holds, file, tell);
  }
  for (const ProcessId& id : process.ancestors.value_or(std::vector<ProcessId>())) {
    const auto found = processes_.find(id);
    if (found == processes_.end()) continue;
    const ProcessPtr ancestor = found->second;  // A change may sweep the table.
    for (const HoldKey file : files) change_if_known(ancestor->holds, file, tell);
  }
}

void Holdings::accepted(const ProcessPtr& process, const HoldKeys& keys, const Acceptance& acceptance) {
  using Kind = Acceptance::Kind;
  const Lock lock(mutex_);
  file_open_locked();
  change_if_known(process->session->holds, keys.record, [](SessionHold& hold) { hold.removed.reset(); });
  if (acceptance.kind == Kind::kNothing) return;
  if (acceptance.kind == Kind::kPutBack) {
    change_if_known(process->holds, keys.file, [](ProcessHold& hold) {
      hold.backs_up = true;
      if (const auto backup = hold.just_opened) hold.set_aside(*backup);
    });
    return;
  }
  if (acceptance.kind == Kind::kChange) {
    change_if_known(process->session->holds, keys.file, [](SessionHold& hold) { hold.forget_opens(); });
    const bool replaces_values = !acceptance.creates && !acceptance.written.digests.empty();
    note_written(*process, keys, replaces_values ? &acceptance.written : nullptr, acceptance.step);
  }
  change_if_known(process->holds, keys.loaded, [](ProcessHold& hold) { hold = {}; });
  const std::optional<HeldVersion>& save = acceptance.save;
  if (!save || opens_ == Opens::kIgnored) return;
  change(process->holds, keys.file, [&](ProcessHold& hold) {
    if (acceptance.kind == Kind::kChange) {
      hold.save(*save);
      hold.saved_stamp = DroppedVersion::of(acceptance.step.after).stamp;
      hold.fields.own.update(acceptance.written);
    } else {
      hold.open(*save);  // Its buffer has these values now, and may have come from any version before.
      hold.just_opened.reset();
    }
    if (process->is_anonymous()) hold.versions.clear();
  });
}

void Holdings::unsaved(const ProcessPtr& process, HoldKey key, const std::optional<HeldVersion>& earlier) {
  if (!process) return;
  const Lock lock(mutex_);
  file_open_locked();
  change_if_known(process->holds, key, [&](ProcessHold& hold) {
    if (std::exchange(hold.start, ProcessHold::Start::kOpen) == ProcessHold::Start::kOpen ||
        hold.versions.empty())
      return;
    hold.versions.erase(hold.versions.begin());
    if (earlier) hold.versions.insert(hold.versions.begin(), *earlier);
  });
}

void Holdings::refused(const ProcessPtr& process, const HoldKeys& keys, std::string_view bytes,
                       const FieldValues* conflicts) {
  const Lock lock(mutex_);
  file_open_locked();
  change(process->holds, keys.file, [&](ProcessHold& hold) {
    hold.refused = strong_hash(bytes);
    if (conflicts != nullptr) hold.fields.warned.update(*conflicts);
  });
  if (conflicts == nullptr) return;
  change_if_known(process->session->holds, keys.file, [](SessionHold& hold) { hold.forget_opens(); });
  if (keys.file != keys.record)
    change_if_known(process->session->holds, keys.record,
                    [&](SessionHold& hold) { hold.refuse_field(keys.file); });
}

void Holdings::refuse_once_more(const ProcessPtr& process, HoldKey key, std::string_view bytes,
                                std::exception_ptr reason) {
  const std::uint64_t hash = strong_hash(bytes);
  const Lock lock(mutex_);
  auto& refused = process->refused_attempt;
  const bool was_repeat = refused && refused->key == key && refused->hash == hash;
  refused.reset();
  if (reason && !was_repeat) refused = {key, hash, std::move(reason)};
}

void Holdings::rethrow_if_refused(const ProcessPtr& process, HoldKey key, std::string_view bytes) {
  const Lock lock(mutex_);
  if (const auto& refused = process->refused_attempt;
      refused && refused->key == key && refused->hash == strong_hash(bytes))
    std::rethrow_exception(refused->reason);
}

void Holdings::began_command(CallerId caller) {
  const ProcessPtr command = writer(caller);
  const Lock lock(mutex_);
  command->is_command = !command->is_anonymous();
}

void Holdings::changed_by(CallerId caller, const Site& site, const Mutation& mutation,
                          const Applied& applied) {
  if (caller.thread <= 0) return;
  const ProcessPtr changer = process(caller);
  const HoldKeys keys = HoldKeys::of(site.collection, mutation.id);
  Lock lock(mutex_);
  file_open_locked();
  if (!changer->is_command || !changer->session->holds.knows(keys.record)) return;
  const SessionHold* hold = changer->session->holds.find(keys.record);
  const auto removed = hold != nullptr ? hold->removed : std::nullopt;
  lock.unlock();

  VersionStep step = VersionStep::of(applied);
  std::optional<FieldValues> written;
  const auto* put = std::get_if<Put>(&mutation.action);
  if (applied.rewrite) {
    written = values_written(applied.rewrite->before, applied.rewrite->after);
  } else if (put != nullptr && removed && removed->version.state == site.state) {
    // As for a save, the version that the session removed counts as stored.
    step.before = removed->version.content()->stat();
    try {
      written = values_written(removed->version.content()->read_all(), put->bytes);
    } catch (const Error&) {
      written.reset();  // A large one may have gone stale. The change has happened all the same.
    }
  }
  lock.lock();
  note_written(*changer, keys, written ? &*written : nullptr, step);
}

}  // namespace storhfs
