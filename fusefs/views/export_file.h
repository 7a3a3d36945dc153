#pragma once

#include <deque>

#include "fusefs/views/view.h"

namespace storhfs {

/// Who has lately asked for the size of an export without opening it. Thread-safe.
class AskedSizes : Pinned {
 public:
  void add(const Caller& caller, Identity file, NodeId node);
  /// At an open of `node`: whether the caller had asked before the lookup that led to it.
  [[nodiscard]] bool take(const Caller& caller, Identity file, NodeId node);

 private:
  using Question = std::tuple<uid_t, pid_t, std::uint64_t>;

  Mutex mutex_;
  std::deque<std::pair<Question, NodeId>> asked_ GUARDED_BY(mutex_);
};

/// `.export.jsonl`.
std::shared_ptr<Node> make_export_file(const View& view, const Caller& caller);

}  // namespace storhfs
