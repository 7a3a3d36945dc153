// libfuse's callbacks. Each unpacks its arguments, makes one call and sends one reply.
#include "fusefs/kernel/operations.h"

#include <algorithm>

#include "fusefs/kernel/limits.h"
#include "fusefs/kernel/lock_operations.h"
#include "fusefs/kernel/serving.h"

namespace storhfs {
namespace {

HandleId handle_of(const fuse_file_info* info) { return HandleId{info->fh}; }

NewMode new_mode(fuse_req_t raw, mode_t mode) { return {mode, fuse_req_ctx(raw)->umask}; }

void on_init(void* server, fuse_conn_info* connection) {
  connection->max_write = std::min(connection->max_write, kernel_limits::kLargestWrite);
  // We choose which entries come with attributes. The kernel's own guess would fail find and du.
  connection->want &= ~static_cast<unsigned>(FUSE_CAP_READDIRPLUS_AUTO | FUSE_CAP_HANDLE_KILLPRIV);
  // With this the kernel checks a directory's mtime before it uses its cached listing.
  connection->want |= connection->capable & FUSE_CAP_AUTO_INVAL_DATA;
  // Or one slow lookup, such as a view's, holds up all others in its directory. libfuse passes it on
  // from 3.17.
  connection->want |= connection->capable & FUSE_CAP_PARALLEL_DIROPS;
  connection->want |= connection->capable & FUSE_CAP_DONT_MASK;  // See NewMode.
  if (static_cast<Server*>(server)->acl_checks == AclChecks::kAlsoTheKernels)
    connection->want |= connection->capable & FUSE_CAP_POSIX_ACL;
  static_cast<Server*>(server)->on_init();
}

void on_lookup(fuse_req_t raw, fuse_ino_t parent, const char* name) {
  serve(raw, FUSE_LOOKUP,
        [&](auto& request, auto& fs) { request.reply(fs.lookup(request, NodeId{parent}, name)); });
}

void serve_forget(fuse_req_t raw, fuse_opcode opcode, std::span<const fuse_forget_data> items) {
  serve(raw, opcode, [&](auto& /*request*/, auto& fs) {
    for (const auto& item : items) fs.forget(NodeId{item.ino}, item.nlookup);
    fuse_reply_none(raw);
  });
}

void on_forget_multi(fuse_req_t raw, std::size_t count, fuse_forget_data* items) {
  serve_forget(raw, FUSE_BATCH_FORGET, {items, count});
}

void on_forget(fuse_req_t raw, fuse_ino_t node, std::uint64_t lookups) {
  const fuse_forget_data item{node, lookups};
  serve_forget(raw, FUSE_FORGET, {&item, 1});
}

void on_getattr(fuse_req_t raw, fuse_ino_t node, fuse_file_info* /*info*/) {
  serve_or_wait(raw, FUSE_GETATTR, KernelLock::kNoDirectory,
                [=](auto& request, auto& fs) { request.reply(fs.attributes(request, NodeId{node})); });
}

void on_statfs(fuse_req_t raw, fuse_ino_t /*node*/) {
  serve(raw, FUSE_STATFS, [&](auto& /*request*/, auto& fs) {
    const struct statvfs usage = fs.usage();
    fuse_reply_statfs(raw, &usage);
  });
}

void on_open(fuse_req_t raw, fuse_ino_t node, fuse_file_info* info) {
  serve(raw, FUSE_OPEN, [&](auto& request, auto& fs) {
    fs.open(request, NodeId{node}, info->flags,
            [&](const Opened& opened) { request.reply_file(opened, *info); });
  });
}

void on_read(fuse_req_t raw, fuse_ino_t /*node*/, std::size_t size, off_t offset, fuse_file_info* info) {
  serve(raw, FUSE_READ, [&](auto& request, auto& fs) {
    const auto start = static_cast<std::uint64_t>(offset);
    // Only a direct read has an owner.
    request.reply(info->lock_owner != 0 ? fs.read(handle_of(info), start, size)
                                        : fs.read_pages(handle_of(info), start, size));
  });
}

template <fuse_opcode kOpcode>
void on_release(fuse_req_t raw, fuse_ino_t /*node*/, fuse_file_info* info) {
  serve(raw, kOpcode, [&](auto& request, auto& fs) {
    fs.release(handle_of(info));
    request.reply_done();
  });
}

void on_opendir(fuse_req_t raw, fuse_ino_t node, fuse_file_info* info) {
  serve(raw, FUSE_OPENDIR, [&](auto& request, auto& fs) {
    request.reply_directory(fs.open_directory(request, NodeId{node}, info->flags), *info);
  });
}

/// The kernel then never sends this kind of request again.
void on_needless(fuse_req_t raw, fuse_ino_t /*node*/, fuse_file_info* /*info*/) {
  fuse_reply_err(raw, ENOSYS);
}

void on_read_unopened(fuse_req_t raw, fuse_ino_t node, std::size_t size, off_t offset,
                      fuse_file_info* /*info*/) {
  serve(raw, FUSE_READ, [&](auto& request, auto& fs) {
    request.reply(fs.read_unopened(request, NodeId{node}, static_cast<std::uint64_t>(offset), size));
  });
}

void on_fsync_unopened(fuse_req_t raw, fuse_ino_t /*node*/, int /*only_data*/, fuse_file_info* /*info*/) {
  fuse_reply_err(raw, 0);
}

template <bool kWithNodes>
void on_readdir(fuse_req_t raw, fuse_ino_t /*node*/, std::size_t size, off_t offset, fuse_file_info* info) {
  serve(raw, kWithNodes ? FUSE_READDIRPLUS : FUSE_READDIR, [&](auto& request, auto& fs) {
    DirectoryReply reply(request, size, kWithNodes);
    fs.list(handle_of(info), static_cast<Cookie>(offset), reply, [&] { reply.send(); });
  });
}

void on_setattr(fuse_req_t raw, fuse_ino_t node, struct stat* values, int which, fuse_file_info* info) {
  const auto size = (which & FUSE_SET_ATTR_SIZE) != 0
                        ? std::optional(static_cast<std::uint64_t>(values->st_size))
                        : std::nullopt;
  const auto handle = info != nullptr ? std::optional(handle_of(info)) : std::nullopt;
  serve_or_wait(raw, FUSE_SETATTR, KernelLock::kNoDirectory,
                [=, change = to_attribute_change(*values, which)](auto& request, auto& fs) {
                  request.reply(fs.set_attributes(request, NodeId{node}, change, size, handle));
                });
}

void on_fallocate(fuse_req_t raw, fuse_ino_t node, int mode, off_t offset, off_t size, fuse_file_info* info) {
  serve_or_wait(raw, FUSE_FALLOCATE, KernelLock::kNoDirectory,
                [=, handle = handle_of(info)](auto& request, auto& fs) {
                  fs.allocate(request, NodeId{node}, handle, mode, static_cast<std::uint64_t>(offset + size));
                  request.reply_done();
                });
}

void on_readlink(fuse_req_t raw, fuse_ino_t node) {
  serve(raw, FUSE_READLINK, [&](auto& request, auto& fs) { request.reply(fs.read_symlink(NodeId{node})); });
}

void on_create(fuse_req_t raw, fuse_ino_t parent, const char* name, mode_t mode, fuse_file_info* info) {
  serve(raw, FUSE_CREATE, [&](auto& request, auto& fs) {
    request.reply_created(fs.create(request, NodeId{parent}, name, new_mode(raw, mode), info->flags), *info);
  });
}

void on_write(fuse_req_t raw, fuse_ino_t /*node*/, const char* bytes, std::size_t size, off_t offset,
              fuse_file_info* info) {
  // The kernel sends no fsync after a direct write.
  const bool is_synchronous = (info->flags & O_DSYNC) != 0;
  serve_or_wait(
      raw, FUSE_WRITE, KernelLock::kNoDirectory,
      [=, handle = handle_of(info), unwritten = std::make_shared<bool>(true)](auto& request, auto& fs) {
        // Only the sync waits, and by then `bytes` is gone.
        if (std::exchange(*unwritten, false))
          fs.write(request, handle, static_cast<std::uint64_t>(offset), {bytes, size});
        if (is_synchronous) fs.sync_written(request, handle);
        fuse_reply_write(raw, size);
      });
}

void on_flush(fuse_req_t raw, fuse_ino_t node, fuse_file_info* info) {
  serve_or_wait(
      raw, FUSE_FLUSH, KernelLock::kNoDirectory,
      [node, handle = handle_of(info), closer = LockOwner{info->lock_owner}](auto& request, auto& fs) {
        fs.flush(request, NodeId{node}, handle, closer);
        request.reply_done();
      });
}

template <KernelLock kKernelLock>
void on_fsync(fuse_req_t raw, fuse_ino_t node, int /*only_data*/, fuse_file_info* info) {
  serve_or_wait(raw, kKernelLock == KernelLock::kDirectory ? FUSE_FSYNCDIR : FUSE_FSYNC, kKernelLock,
                [node, handle = handle_of(info)](auto& request, auto& fs) {
                  fs.sync(request, NodeId{node}, handle);
                  request.reply_done();
                });
}

void on_ioctl(fuse_req_t raw, fuse_ino_t /*node*/, unsigned command, void* /*address*/, fuse_file_info* info,
              unsigned /*flags*/, const void* bytes, std::size_t size, std::size_t /*reply_size*/) {
  if (command != kExchangeIoctl) {
    serve(raw, FUSE_IOCTL, [&](auto& /*request*/, auto& /*fs*/) { fuse_reply_err(raw, ENOTTY); });
    return;
  }
  serve_or_wait(
      raw, FUSE_IOCTL, KernelLock::kNoDirectory,
      [handle = handle_of(info), message = std::string(static_cast<const char*>(bytes), size)](auto& request,
                                                                                               auto& fs) {
        const std::string reply = fs.exchange(request, handle, message);
        fuse_reply_ioctl(request.raw(), static_cast<int>(reply.size()), reply.data(), reply.size());
      },
      EndedBy::kAnySignal);
}

void on_mkdir(fuse_req_t raw, fuse_ino_t parent, const char* name, mode_t mode) {
  serve(raw, FUSE_MKDIR, [&](auto& request, auto& fs) {
    request.reply(fs.make_directory(request, NodeId{parent}, name, new_mode(raw, mode).masked()));
  });
}

void on_mknod(fuse_req_t raw, fuse_ino_t parent, const char* name, mode_t mode, dev_t /*device*/) {
  serve(raw, FUSE_MKNOD, [&](auto& request, auto& fs) {
    request.reply(fs.make_file(request, NodeId{parent}, name, new_mode(raw, mode).masked()));
  });
}

void on_symlink(fuse_req_t raw, const char* target, fuse_ino_t parent, const char* name) {
  serve(raw, FUSE_SYMLINK, [&](auto& request, auto& fs) {
    request.reply(fs.make_symlink(request, NodeId{parent}, name, target));
  });
}

void on_link(fuse_req_t raw, fuse_ino_t source, fuse_ino_t parent, const char* name) {
  serve_or_wait(raw, FUSE_LINK, KernelLock::kDirectory,
                [=, name = std::string(name)](auto& request, auto& fs) {
                  request.reply(fs.link(request, NodeId{source}, NodeId{parent}, name));
                });
}

void on_unlink(fuse_req_t raw, fuse_ino_t parent, const char* name) {
  serve_or_wait(raw, FUSE_UNLINK, KernelLock::kDirectory,
                [=, name = std::string(name)](auto& request, auto& fs) {
                  fs.remove_file(request, NodeId{parent}, name);
                  request.reply_done();
                });
}

void on_rmdir(fuse_req_t raw, fuse_ino_t parent, const char* name) {
  serve_or_wait(raw, FUSE_RMDIR, KernelLock::kDirectory,
                [=, name = std::string(name)](auto& request, auto& fs) {
                  fs.remove_directory(request, NodeId{parent}, name);
                  request.reply_done();
                });
}

void on_rename(fuse_req_t raw, fuse_ino_t parent, const char* name, fuse_ino_t new_parent,
               const char* new_name, unsigned flags) {
  serve_or_wait(raw, flags != 0 ? FUSE_RENAME2 : FUSE_RENAME, KernelLock::kDirectory,
                [=, name = std::string(name), new_name = std::string(new_name)](auto& request, auto& fs) {
                  fs.rename(request, NodeId{parent}, name, NodeId{new_parent}, new_name, flags);
                  request.reply_done();
                });
}

}  // namespace

fuse_lowlevel_ops make_operations(bool with_opens) {
  fuse_lowlevel_ops operations{};
  operations.init = on_init;
  operations.lookup = on_lookup;
  operations.forget = on_forget;
  operations.forget_multi = on_forget_multi;
  operations.getattr = on_getattr;
  operations.statfs = on_statfs;
  operations.open = on_open;
  operations.read = on_read;
  operations.release = on_release<FUSE_RELEASE>;
  operations.opendir = on_opendir;
  operations.readdir = on_readdir<false>;
  operations.readdirplus = on_readdir<true>;
  operations.releasedir = on_release<FUSE_RELEASEDIR>;
  operations.setattr = on_setattr;
  operations.fallocate = on_fallocate;
  operations.readlink = on_readlink;
  operations.create = on_create;
  operations.write = on_write;
  operations.flush = on_flush;
  operations.fsync = on_fsync<KernelLock::kNoDirectory>;
  operations.fsyncdir = on_fsync<KernelLock::kDirectory>;
  operations.mkdir = on_mkdir;
  operations.mknod = on_mknod;
  operations.symlink = on_symlink;
  operations.link = on_link;
  operations.unlink = on_unlink;
  operations.rmdir = on_rmdir;
  operations.rename = on_rename;
  operations.ioctl = on_ioctl;
  add_acl_operations(operations);
  if (with_opens) {
    add_lock_operations(operations);
    return operations;
  }
  operations.open = operations.flush = on_needless;
  operations.release = nullptr;
  operations.read = on_read_unopened;
  operations.fsync = on_fsync_unopened;
  return operations;
}

}  // namespace storhfs
