#include "fusefs/holds/makers.h"

#include <fmt/format.h>

#include <sys/stat.h>

#include "fusefs/holds/limits.h"

namespace storhfs {

Makers::Program Makers::program_of(const ProcessPtr& process) {
  const ProcessId id = process->facts.id;
  struct stat executable{};
  return {id, ::stat(fmt::format("/proc/{}/exe", id.pid).c_str(), &executable) == 0 ? executable.st_ino : 0};
}

void Makers::saved(const ProcessPtr& process, const Site& site, const std::optional<RecordId>& id) {
  const Program program = program_of(process);
  const Lock lock(mutex_);
  if (!made_.contains(program)) {
    std::erase_if(made_, [](const auto& entry) {
      const pid_t pid = entry.first.first.pid;
      return pid != 0 && has_ended(pid);
    });
  }
  Made& made = made_[program];
  if (!id) {
    made.described.insert(site.collection);
  } else if (site.layout().is_ledger && made.records.size() < hold_limits::kMostMadeRecords) {
    made.records.insert(HoldKeys::of(site.collection, *id).record);
  } else {
    made.directories.insert(site.path());
  }
}

bool Makers::has_saved(const ProcessPtr& process, const Site& site, const RecordId& id) {
  const Program program = program_of(process);
  const Lock lock(mutex_);
  const auto made = made_.find(program);
  return made != made_.end() && (made->second.directories.contains(site.path()) ||
                                 made->second.records.contains(HoldKeys::of(site.collection, id).record));
}

bool Makers::has_described(const ProcessPtr& process, const Site& site) {
  const Program program = program_of(process);
  const Lock lock(mutex_);
  const auto made = made_.find(program);
  return made != made_.end() && made->second.described.contains(site.collection);
}

bool Makers::has_saved_anything(const ProcessPtr& process) {
  const Program program = program_of(process);
  const Lock lock(mutex_);
  return made_.contains(program);
}

}  // namespace storhfs
