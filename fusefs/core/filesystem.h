#pragma once

#include "fusefs/core/context.h"

namespace storhfs {

struct Opened {
  HandleId handle;
  bool keeps_cache;
};

/// The filesystem as plain calls, one for each request. Failures are thrown as Error.
class Filesystem : Pinned {
 public:
  Filesystem(Context& context, std::shared_ptr<Node> root);

  [[nodiscard]] Log& log() const { return context_.store.log(); }

  std::optional<Entry> lookup(const Caller& caller, NodeId directory, std::string_view name);
  void forget(NodeId node, std::uint64_t lookups) { context_.nodes.forget(node, lookups); }
  Attributes attributes(NodeId node) { return resolve(node)->attributes(); }
  struct statvfs usage();

  Opened open(const Caller& caller, NodeId node, int flags);
  std::string read(HandleId handle, std::uint64_t offset, std::uint64_t size);
  Opened open_directory(const Caller& caller, NodeId node);
  void list(HandleId handle, Cookie after, EntrySink& sink) {
    context_.handles.find(handle)->list(after, sink);
  }
  void release(HandleId handle) { context_.handles.take(handle); }

 private:
  std::shared_ptr<Node> resolve(NodeId node);
  Opened keep(std::unique_ptr<Handle> handle);

  Context& context_;
};

}  // namespace storhfs
