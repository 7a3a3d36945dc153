#pragma once

#include <mutex>
#include "engine/os/content.h"
#include "fusefs/vfs/node.h"

namespace storhfs {

/// Reads one version. Its node never shows another, so the kernel's pages stay good.
class ContentHandle final : public Handle {
 public:
  ContentHandle(NodeId node, ContentPtr content) : node_(node), content_(std::move(content)) {}

  [[nodiscard]] NodeId node() const { return node_; }
  [[nodiscard]] ContentPtr content() const {
    const std::scoped_lock lock(mutex_);
    return content_;
  }

  std::string read(std::uint64_t offset, std::uint64_t size) override {
    return content()->read(offset, size);
  }
  void work_ahead() override {
    const std::scoped_lock lock(mutex_);
    content_ = Content::settled(content_);
  }
  [[nodiscard]] Caching caching() const override { return Caching::kKept; }

 private:
  NodeId node_;
  mutable std::mutex mutex_;
  ContentPtr content_;  // Guarded by mutex_.
};

}  // namespace storhfs
