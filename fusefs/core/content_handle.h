#pragma once

#include "engine/content.h"
#include "fusefs/core/node.h"

namespace storhfs {

/// Reads one version. Its node never shows another, so the kernel's pages stay good.
class ContentHandle final : public Handle {
 public:
  ContentHandle(NodeId node, ContentPtr content) : node_(node), content_(std::move(content)) {}

  [[nodiscard]] NodeId node() const { return node_; }
  [[nodiscard]] const ContentPtr& content() const { return content_; }

  std::string read(std::uint64_t offset, std::uint64_t size) override { return content_->read(offset, size); }
  [[nodiscard]] Caching caching() const override { return Caching::kKept; }

 private:
  NodeId node_;
  ContentPtr content_;
};

}  // namespace storhfs
