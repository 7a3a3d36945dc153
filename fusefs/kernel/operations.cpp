// libfuse's callbacks. Each unpacks its arguments, makes one call and sends one reply.
#include "fusefs/kernel/operations.h"

#include "fusefs/kernel/request.h"

namespace storhfs {
namespace {

void serve(fuse_req_t raw, std::string_view operation,
           FunctionRef<void(const Request&, Filesystem&)> answer) {
  const Request request(raw);
  try {
    answer(request, request.filesystem());
  } catch (const std::exception& error) {
    request.fail(operation, error);
  }
}

HandleId handle_of(const fuse_file_info* info) { return HandleId{info->fh}; }

void on_init(void* server, fuse_conn_info* connection) {
  // Attributes come with every listing, not only when the kernel guesses that they are wanted.
  connection->want &= ~static_cast<unsigned>(FUSE_CAP_READDIRPLUS_AUTO | FUSE_CAP_HANDLE_KILLPRIV);
  // With this the kernel checks a directory's mtime before it uses its cached listing.
  connection->want |= connection->capable & FUSE_CAP_AUTO_INVAL_DATA;
  static_cast<Server*>(server)->on_init();
}

void on_lookup(fuse_req_t raw, fuse_ino_t parent, const char* name) {
  serve(raw, "lookup",
        [&](auto& request, auto& fs) { request.reply(fs.lookup(request, NodeId{parent}, name)); });
}

void on_forget_multi(fuse_req_t raw, std::size_t count, fuse_forget_data* items) {
  serve(raw, "forget", [&](auto& /*request*/, auto& fs) {
    for (const auto& item : std::span(items, count)) fs.forget(NodeId{item.ino}, item.nlookup);
    fuse_reply_none(raw);
  });
}

void on_forget(fuse_req_t raw, fuse_ino_t node, std::uint64_t lookups) {
  fuse_forget_data item{node, lookups};
  on_forget_multi(raw, 1, &item);
}

void on_getattr(fuse_req_t raw, fuse_ino_t node, fuse_file_info* /*info*/) {
  serve(raw, "getattr", [&](auto& request, auto& fs) { request.reply(fs.attributes(NodeId{node})); });
}

void on_statfs(fuse_req_t raw, fuse_ino_t /*node*/) {
  serve(raw, "statfs", [&](auto& /*request*/, auto& fs) {
    const struct statvfs usage = fs.usage();
    fuse_reply_statfs(raw, &usage);
  });
}

void on_open(fuse_req_t raw, fuse_ino_t node, fuse_file_info* info) {
  serve(raw, "open",
        [&](auto& request, auto& fs) { request.reply(fs.open(request, NodeId{node}, info->flags), *info); });
}

void on_read(fuse_req_t raw, fuse_ino_t /*node*/, std::size_t size, off_t offset, fuse_file_info* info) {
  serve(raw, "read", [&](auto& request, auto& fs) {
    request.reply(fs.read(handle_of(info), static_cast<std::uint64_t>(offset), size));
  });
}

void on_release(fuse_req_t raw, fuse_ino_t /*node*/, fuse_file_info* info) {
  serve(raw, "release", [&](auto& request, auto& fs) {
    fs.release(handle_of(info));
    request.reply_done();
  });
}

void on_opendir(fuse_req_t raw, fuse_ino_t node, fuse_file_info* info) {
  serve(raw, "opendir",
        [&](auto& request, auto& fs) { request.reply(fs.open_directory(request, NodeId{node}), *info); });
}

template <bool kWithNodes>
void on_readdir(fuse_req_t raw, fuse_ino_t /*node*/, std::size_t size, off_t offset, fuse_file_info* info) {
  serve(raw, "readdir", [&](auto& request, auto& fs) {
    DirectoryReply reply(request, size, kWithNodes);
    fs.list(handle_of(info), static_cast<Cookie>(offset), reply);
    reply.send();
  });
}

}  // namespace

fuse_lowlevel_ops make_operations() {
  fuse_lowlevel_ops operations{};
  operations.init = on_init;
  operations.lookup = on_lookup;
  operations.forget = on_forget;
  operations.forget_multi = on_forget_multi;
  operations.getattr = on_getattr;
  operations.statfs = on_statfs;
  operations.open = on_open;
  operations.read = on_read;
  operations.release = on_release;
  operations.opendir = on_opendir;
  operations.readdir = on_readdir<false>;
  operations.readdirplus = on_readdir<true>;
  operations.releasedir = on_release;
  return operations;
}

}  // namespace storhfs
