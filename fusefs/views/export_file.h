#pragma once

#include <deque>

#include "fusefs/views/view.h"

namespace storhfs {

/// Who has lately asked for the size of an export without opening it. Thread-safe.
class AskedSizes : Pinned {
 public:
  /// A node, and how often a lookup has given it again.
  using Lookup = std::pair<NodeId, std::uint64_t>;

  void add(const Caller& caller, Identity file, Lookup lookup);
  /// At an open: whether the caller had asked before the lookup that led to it.
  [[nodiscard]] bool take(const Caller& caller, Identity file, Lookup lookup);

 private:
  using Question = std::tuple<uid_t, pid_t, std::uint64_t>;

  Mutex mutex_;
  std::deque<std::pair<Question, Lookup>> asked_ GUARDED_BY(mutex_);
};

/// `.export.jsonl`.
std::shared_ptr<Node> make_export_file(const View& view, const Caller& caller);

}  // namespace storhfs
