#pragma once

#include "fusefs/tree/context.h"

namespace storhfs {

struct Opened {
  HandleId handle;
  Caching caching;
};

/// The filesystem as plain calls, one for each request. Failures are thrown as Error.
class Filesystem : Pinned {
 public:
  Filesystem(Context& context, std::shared_ptr<Node> root);

  [[nodiscard]] Log& log() const { return context_.store.log(); }

  std::optional<Entry> lookup(const Caller& caller, NodeId directory, std::string_view name);
  void forget(NodeId node, std::uint64_t lookups);
  Attributes attributes(const Caller& caller, NodeId node);
  Attributes set_attributes(const Caller& caller, NodeId node, const AttributeChange& change,
                            std::optional<std::uint64_t> size);
  std::string read_symlink(NodeId node) { return resolve(node)->read_symlink(); }
  [[nodiscard]] struct statvfs usage() const;

  /// `send` replies. What is done after it cannot fail.
  void open(const Caller& caller, NodeId node, int flags, FunctionRef<void(const Opened&)> send);
  std::pair<Entry, Opened> create(const Caller& caller, NodeId directory, std::string_view name, mode_t mode,
                                  int flags);
  std::string read(HandleId handle, std::uint64_t offset, std::uint64_t size);
  /// With `zero_open`, where the kernel reads files that it has not opened.
  std::string read_unopened(const Caller& caller, NodeId node, std::uint64_t offset, std::uint64_t size);
  [[nodiscard]] bool needs_opens() const { return !context_.options.zero_open; }
  void write(HandleId handle, std::uint64_t offset, std::string_view bytes);
  void flush(const Caller& caller, HandleId handle) { context_.handles.find(handle)->flush(caller); }
  void sync(const Caller& caller, NodeId node, HandleId handle);
  void release(HandleId handle) { context_.handles.take(handle); }

  Opened open_directory(const Caller& caller, NodeId node);
  void list(HandleId handle, Cookie after, EntrySink& sink, FunctionRef<void()> send);

  Entry make_directory(const Caller& caller, NodeId directory, std::string_view name, mode_t mode);
  Entry make_symlink(const Caller& caller, NodeId directory, std::string_view name,
                     const std::string& target);
  Entry link(const Caller& caller, NodeId source, NodeId directory, std::string_view name);
  void remove_file(const Caller& caller, NodeId directory, std::string_view name);
  void remove_directory(const Caller& caller, NodeId directory, std::string_view name);
  void rename(const Caller& caller, NodeId directory, std::string_view name, NodeId new_directory,
              std::string_view new_name, unsigned flags);

 private:
  std::shared_ptr<Node> resolve(NodeId node);
  Opened keep(std::shared_ptr<Handle> handle);
  void work_ahead(Handle& handle) const;

  Context& context_;
  std::atomic<std::uint64_t> forgotten_ = 0;
};

}  // namespace storhfs
