#pragma once

#include <atomic>
#include <functional>
#include "engine/os/content.h"
#include "engine/util/mutex.h"
#include "fusefs/vfs/node.h"

namespace storhfs {

/// The version that a reader has open. Others may share it, and so need no copy of their own.
class OpenVersion : Pinned {
 public:
  explicit OpenVersion(ContentPtr content) : content_(std::move(content)) {}

  [[nodiscard]] ContentPtr content() const {
    const Lock lock(mutex_);
    return content_;
  }
  void replace(ContentPtr content) {
    const Lock lock(mutex_);
    content_ = std::move(content);
  }
  void settle() {
    const Lock lock(mutex_);
    content_ = Content::settled(content_);
  }

  /// Whether a handle still reads it.
  std::atomic<bool> is_open = false;

 private:
  mutable Mutex mutex_;
  ContentPtr content_ GUARDED_BY(mutex_);
};

/// Reads one version. Its node shows another only after Node::renew(), so the kernel's pages stay good.
class ContentHandle final : public Handle {
 public:
  ContentHandle(NodeId node, ContentPtr content)
      : node_(node), version_(std::make_shared<OpenVersion>(std::move(content))) {
    version_->is_open = true;
  }
  ~ContentHandle() override { version_->is_open = false; }

  /// More work for after the reply to the open.
  void after_reply(std::function<void()> work) { after_reply_ = std::move(work); }

  /// For each read that the kernel cannot answer from its cache.
  void at_read(std::function<void()> work) { at_read_ = std::move(work); }

  [[nodiscard]] NodeId node() const { return node_; }
  [[nodiscard]] const std::shared_ptr<OpenVersion>& version() const { return version_; }
  [[nodiscard]] ContentPtr content() const { return version_->content(); }

  std::string read(std::uint64_t offset, std::uint64_t size) override {
    if (at_read_) at_read_();
    return content()->read(offset, size);
  }
  void work_ahead() override {
    version_->settle();
    if (after_reply_) after_reply_();
  }
  [[nodiscard]] Caching caching() const override { return Caching::kKept; }
  [[nodiscard]] Resources footprint() override {
    const ContentPtr held = content();
    return held->stays_on_disk() ? Resources{.descriptors = 1} : Resources{.memory = held->stat().size};
  }

 private:
  NodeId node_;
  std::shared_ptr<OpenVersion> version_;
  std::function<void()> after_reply_;
  std::function<void()> at_read_;
};

}  // namespace storhfs
