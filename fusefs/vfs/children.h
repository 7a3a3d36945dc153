#pragma once

#include <map>
#include <vector>

#include "engine/util/function_ref.h"
#include "engine/util/mutex.h"
#include "engine/util/sweeper.h"
#include "fusefs/vfs/node.h"

namespace storhfs {

/// The nodes under a directory that are alive, so that a name keeps leading to the same one.
class Children {
 public:
  std::shared_ptr<Node> find_or_make(std::string_view name, FunctionRef<std::shared_ptr<Node>()> make) {
    const Lock lock(mutex_);
    if (const auto found = nodes_.find(name); found != nodes_.end()) {
      if (auto node = found->second.lock()) return node;
    }
    sweeper_.sweep_expired(nodes_);
    auto node = make();
    nodes_.insert_or_assign(std::string(name), node);
    return node;
  }

  void forget(const std::string& name) {
    const Lock lock(mutex_);
    nodes_.erase(name);
  }

  [[nodiscard]] std::vector<std::string> names() {
    std::vector<std::string> alive;
    const Lock lock(mutex_);
    for (const auto& [name, node] : nodes_) {
      if (!node.expired()) alive.push_back(name);
    }
    return alive;
  }

 private:
  Mutex mutex_;
  std::map<std::string, std::weak_ptr<Node>, std::less<>> nodes_ GUARDED_BY(mutex_);
  Sweeper sweeper_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
