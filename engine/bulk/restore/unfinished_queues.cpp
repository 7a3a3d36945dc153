#include "engine/bulk/restore/unfinished_queues.h"

#include "engine/durable/state_directory.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

constexpr std::string_view kRestoring = "restoring";

std::string note_of_queue(const std::string& queue) {
  return join_path(kRestoring, StateDirectory::key_for(queue));
}

}  // namespace

void UnfinishedQueues::add(const std::string& queue) const {
  const StateDirectory state(*tree_);
  std::ignore = state.file(note_of_queue(queue), Ownership::of(state.directory(kRestoring)), {});
}

void UnfinishedQueues::remove(const std::string& queue) const {
  if (!has(queue)) return;
  const Directory notes = tree_->root().open_directory(StateDirectory::path_of(kRestoring), O_RDONLY);
  notes.remove_file(StateDirectory::key_for(queue));
  notes.sync();
}

bool UnfinishedQueues::has(const std::string& queue) const {
  return tree_->root().stat_of(StateDirectory::path_of(note_of_queue(queue))).has_value();
}

}  // namespace storhfs
