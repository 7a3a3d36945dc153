#include "engine/durable/collection_users.h"

#include <fmt/format.h>
#include <unistd.h>
#include <csignal>
#include "engine/format/layout.h"
#include "engine/util/error.h"
#include "engine/util/path.h"
#include "engine/util/text.h"

namespace storhfs {

CollectionUsers CollectionUsers::of(const Directory& root, const Site& site) {
  CollectionUsers users;
  try {
    if (const auto lock = root.find_file(site.lock_path())) users.openers = Openers::for_writing(*lock);
    for (const std::string& marker : root.names(join_path(site.collection, layout::kWriters))) {
      const pid_t pid = parse_number<pid_t>(marker.substr(0, marker.find('.'))).value_or(0);
      if (pid <= 0 || (::kill(pid, 0) != 0 && errno != EPERM)) continue;
      users.openers.found = Openers::Found::kSome;
      users.openers.pids.insert(pid);
    }
  } catch (const Error& error) {
    if (error.code() != EACCES) throw;
    if (users.empty()) users.openers.found = Openers::Found::kUnknown;
  }
  return users;
}

std::string CollectionUsers::text() const {
  std::string named;
  for (const pid_t pid : openers.pids) named += fmt::format("{}pid {}", named.empty() ? "" : ", ", pid);
  return named.empty() ? "a process of another user or container" : named;
}

void require_unused(const Directory& root, const Site& site) {
  if (const auto users = CollectionUsers::of(root, site); !users.empty()) {
    throw Error(EBUSY, fmt::format("{} is in use by {}, whose next writes would be lost; stop that first",
                                   shown_path(site.collection), users.text()));
  }
}

std::string restart_advice(const Site& site, const CollectionUsers& users) {
  return fmt::format("{}: {}; restart every process that has the collection open{}",
                     shown_path(site.collection),
                     site.layout().has_indexes
                         ? "the indexes have changed, and storh goes by what it has read of the old ones"
                         : "lines were cut, and storh keeps its offsets into them",
                     users.empty() ? "" : ", such as " + users.text());
}

}  // namespace storhfs
