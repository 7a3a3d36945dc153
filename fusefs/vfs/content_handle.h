#pragma once

#include "engine/os/content.h"
#include "engine/util/mutex.h"
#include "fusefs/vfs/node.h"

namespace storhfs {

/// Reads one version. Its node shows another only after Node::renew(), so the kernel's pages stay good.
class ContentHandle final : public Handle {
 public:
  ContentHandle(NodeId node, ContentPtr content) : node_(node), content_(std::move(content)) {}

  [[nodiscard]] NodeId node() const { return node_; }
  [[nodiscard]] ContentPtr content() const {
    const Lock lock(mutex_);
    return content_;
  }

  void replace(ContentPtr content) {
    const Lock lock(mutex_);
    content_ = std::move(content);
  }

  std::string read(std::uint64_t offset, std::uint64_t size) override {
    return content()->read(offset, size);
  }
  void work_ahead() override {
    const Lock lock(mutex_);
    content_ = Content::settled(content_);
  }
  [[nodiscard]] Caching caching() const override { return Caching::kKept; }

 private:
  NodeId node_;
  mutable Mutex mutex_;
  ContentPtr content_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
