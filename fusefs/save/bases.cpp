#include "fusefs/save/bases.h"

#include <algorithm>

#include "engine/util/hash.h"

namespace storhfs {

BaseKey Bases::key_of(std::string_view directory, const RecordId& id, const Presentation& presentation) {
  const std::uint64_t record = strong_hash(id.bytes(), strong_hash(directory));
  return BaseKey{presentation.is_field() ? strong_hash(presentation.field(), record) : record};
}

std::uint64_t Bases::bytes() {
  const Lock lock(mutex_);
  file_read_locked();
  return bytes_;
}

void Bases::drop_ended() {
  for (auto at = processes_.begin(); at != processes_.end();) {
    const bool is_needless = at->second.use_count() == 1 && has_ended(at->first.pid);
    if (is_needless) bytes_ -= at->second->bytes();
    at = is_needless ? processes_.erase(at) : std::next(at);
  }
  sweep_at_size_ = 2 * (processes_.size() + 1);
  next_sweep_ = os_.now() + std::chrono::seconds(1);
}

ProcessPtr Bases::process_at(pid_t thread, Instant now) {
  if (thread <= 0 || rule_ == ConflictRule::kOverwrite) return nullptr;
  Lock lock(mutex_);
  if (const auto known = threads_.find(thread);
      known != threads_.end() && now < known->second.trusted_until) {
    if (ProcessPtr found = known->second.process.lock()) return found;
  }
  lock.unlock();
  ProcessFacts facts = process_of(thread);
  lock.lock();
  if (processes_.size() >= sweep_at_size_ || now >= next_sweep_) drop_ended();
  thread_sweeper_.sweep(threads_, [&](const Thread& each) { return now >= each.trusted_until; });
  ProcessPtr& found = processes_[facts.id];
  if (found) {
    found->update(std::move(facts));
  } else {
    found = std::make_shared<ProcessBases>(std::move(facts));
  }
  threads_[thread] = {found, now + std::chrono::milliseconds(100)};
  return found;
}

void Bases::change(ProcessBases& process, BaseKey key, FunctionRef<void(Sightings&)> edit) {
  bytes_ -= process.bytes();
  process.change(key, edit);
  process.shrink_to(kMostBytesOfOne);
  bytes_ += process.bytes();
  if (bytes_ > kMostBytes && os_.now() >= next_sweep_) drop_ended();
  // An editor has few records, and a search has many.
  while (bytes_ > kMostBytes) {
    ProcessBases& greediest = *std::ranges::max_element(processes_, {}, [](const auto& entry) {
                                 return std::pair(entry.second->records(), entry.second->bytes());
                               })->second;
    bytes_ -= greediest.bytes();
    greediest.drop_oldest();
    bytes_ += greediest.bytes();
  }
}

void Bases::read(pid_t thread, BaseKey key, std::shared_ptr<OpenVersion> version) {
  const Instant now = os_.now();
  ProcessPtr reader = process_at(thread, now);
  if (!reader) return;
  const Lock lock(mutex_);
  file_read_locked();
  unfiled_ = {std::move(reader), key, {std::move(version), now}};
}

void Bases::file_read() {
  if (rule_ == ConflictRule::kOverwrite) return;
  const Lock lock(mutex_);
  file_read_locked();
}

void Bases::file_read_locked() {
  constexpr std::size_t kMostVersions = 4;
  if (!unfiled_) return;
  Read read = std::move(*unfiled_);
  unfiled_.reset();
  change(*read.reader, read.key, [&](Sightings& seen) {
    auto& versions = seen.versions;
    seen.last_read = read.seen.at;
    seen.changed_by_kin = false;
    seen.removed = nullptr;
    // Equal stats may hide a difference, so the newer bytes are the ones to keep.
    if (versions.size() > 1 && versions.back().content()->stat().same_version(read.seen.content()->stat())) {
      versions.back().version = std::move(read.seen.version);
      return;
    }
    if (versions.size() == kMostVersions) versions.erase(versions.begin() + 1);
    versions.push_back(std::move(read.seen));
  });
}

void Bases::removed(pid_t thread, BaseKey key, const ContentPtr& version, Removal removal) {
  const ProcessPtr remover = process(thread);
  const Lock lock(mutex_);
  file_read_locked();
  if (!remover || (removal == Removal::kDeleted && remover->find(key) == nullptr)) return;
  change(*remover, key, [&](Sightings& seen) {
    seen.removed = version;
    seen.removal = removal;
  });
}

BaseChoice Bases::choose(const ProcessPtr& process, BaseKey key, std::string_view bytes, Route route,
                         Instant offered) {
  if (!process) return {};
  Lock lock(mutex_);
  file_read_locked();
  const Sightings* found = process->find(key);
  if (found == nullptr) {
    const auto stamp = process->dropped_stamp(key);
    return stamp ? BaseChoice{.kind = BaseChoice::Kind::kDropped, .stamp = *stamp} : BaseChoice();
  }
  const Sightings seen = *found;
  ProcessFacts facts = process->facts();
  lock.unlock();
  // A shell's child is known by the shell's name until it is looked at again.
  if (ProcessFacts now = process_of(facts.id.pid); now.id == facts.id) facts = std::move(now);
  try {
    return choose_base(seen, facts.command, bytes, route, offered);
  } catch (const Error&) {
    return {
        BaseChoice::Kind::kDropped};  // A large version is held as an open file, which may have gone stale.
  }
}

void Bases::saved(const ProcessPtr& process, BaseKey key, ContentPtr submitted, Sightings::Origin origin) {
  if (!process) return;
  const Lock lock(mutex_);
  file_read_locked();
  const pid_t parent = process->facts().parent;
  for (const auto& [id, other] : processes_) {
    Sightings* seen = other->find(key);
    if (seen == nullptr) continue;
    seen->changed_by_kin = seen->changed_by_kin || id.pid == parent || other->facts().parent == parent;
    if (seen->versions.empty()) seen->refused_at.reset();
  }
  change(*process, key, [&](Sightings& seen) {
    seen = {.key = key,
            .versions = {{std::make_shared<OpenVersion>(std::move(submitted)), os_.now()}},
            .origin = origin,
            .saved_by = process->facts().command,
            .last_read = seen.last_read};
  });
}

void Bases::unsaved(const ProcessPtr& process, BaseKey key, const ContentPtr& earlier_base) {
  const Lock lock(mutex_);
  file_read_locked();
  if (!process || process->find(key) == nullptr) return;
  change(*process, key, [&](Sightings& seen) {
    if (seen.origin == Sightings::Origin::kRead || seen.versions.empty()) return;
    seen.versions.erase(seen.versions.begin());
    if (earlier_base)
      seen.versions.insert(seen.versions.begin(), {std::make_shared<OpenVersion>(earlier_base), {}});
  });
}

void Bases::refused(const ProcessPtr& process, BaseKey key) {
  const Lock lock(mutex_);
  file_read_locked();
  for (const auto& [id, other] : processes_) {
    Sightings* seen = other->find(key);
    // In a script, one command moves the record aside and another tries to replace it.
    if (seen != nullptr && (other == process || (seen->removed && seen->versions.empty())))
      seen->refused_at = os_.now();
  }
}

}  // namespace storhfs
