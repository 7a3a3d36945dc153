#include "fusefs/kernel/acl_operations.h"

#include <algorithm>
#include <array>
#include "fusefs/kernel/request.h"
#include "fusefs/kernel/serving.h"

namespace storhfs {
namespace {

constexpr std::array kAclKinds = {AclKind::kAccess, AclKind::kDefault};

std::optional<AclKind> acl_kind_named(std::string_view name) {
  const auto* found = std::ranges::find(kAclKinds, name, attribute_name);
  return found == kAclKinds.end() ? std::nullopt : std::optional(*found);
}

bool kernel_checks_acls(fuse_req_t raw) {
  return static_cast<Server*>(fuse_req_userdata(raw))->acl_checks == AclChecks::kAlsoTheKernels;
}

/// A `room` of 0 asks for the size.
void reply_attribute(fuse_req_t raw, std::string_view bytes, std::size_t room) {
  if (room == 0) {
    fuse_reply_xattr(raw, bytes.size());
  } else if (room < bytes.size()) {
    fuse_reply_err(raw, ERANGE);
  } else {
    fuse_reply_buf(raw, bytes.data(), bytes.size());
  }
}

// Where the kernel needs no answer, a file without an ACL says that it supports none. `ls -l` then asks no
// more, and a program that copies files still gets each ACL that there is.

void on_getxattr(fuse_req_t raw, fuse_ino_t node, const char* name, std::size_t room) {
  serve(raw, FUSE_GETXATTR, [&](const Request& /*request*/, Filesystem& fs) {
    const auto kind = acl_kind_named(name);
    if (const Acl acl = kind ? fs.acl(NodeId{node}, *kind) : Acl(); !acl.empty()) {
      reply_attribute(raw, acl.attribute(), room);
      return;
    }
    // getfacl drops a directory's ACL if it is told that there can be no default one.
    const bool is_supported =
        kind && (kernel_checks_acls(raw) ||
                 (kind == AclKind::kDefault && !fs.acl(NodeId{node}, AclKind::kAccess).empty()));
    fuse_reply_err(raw, is_supported ? ENODATA : EOPNOTSUPP);
  });
}

void on_listxattr(fuse_req_t raw, fuse_ino_t node, std::size_t room) {
  serve(raw, FUSE_LISTXATTR, [&](const Request& /*request*/, Filesystem& fs) {
    std::string names;
    for (const AclKind kind : kAclKinds) {
      if (!fs.acl(NodeId{node}, kind).empty()) (names += attribute_name(kind)) += '\0';
    }
    if (names.empty() && !kernel_checks_acls(raw)) {
      fuse_reply_err(raw, EOPNOTSUPP);
    } else {
      reply_attribute(raw, names, room);
    }
  });
}

void serve_set_acl(fuse_req_t raw, fuse_opcode opcode, fuse_ino_t node, const char* name, const Acl& acl) {
  serve_or_wait(raw, opcode, KernelLock::kNoDirectory,
                [=, kind = acl_kind_named(name)](const Request& request, Filesystem& fs) {
                  // Programs use such an ACL as a chmod, and know what to do if that is not supported.
                  const auto is_plain = [&](AclKind of) {
                    return (of == AclKind::kAccess ? !acl.is_extended() : acl.empty()) &&
                           fs.acl(NodeId{node}, of).empty();
                  };
                  if (!kind || (kind == AclKind::kAccess && !kernel_checks_acls(raw) && is_plain(*kind))) {
                    fuse_reply_err(raw, EOPNOTSUPP);
                    return;
                  }
                  if (!acl.empty() || !is_plain(*kind)) fs.set_acl(request, NodeId{node}, *kind, acl);
                  request.reply_done();
                });
}

void on_setxattr(fuse_req_t raw, fuse_ino_t node, const char* name, const char* value, std::size_t size,
                 int /*flags*/) {
  serve_set_acl(raw, FUSE_SETXATTR, node, name, Acl::from_attribute({value, size}));
}

void on_removexattr(fuse_req_t raw, fuse_ino_t node, const char* name) {
  serve_set_acl(raw, FUSE_REMOVEXATTR, node, name, {});
}

}  // namespace

void add_acl_operations(fuse_lowlevel_ops& operations) {
  operations.getxattr = on_getxattr;
  operations.listxattr = on_listxattr;
  operations.setxattr = on_setxattr;
  operations.removexattr = on_removexattr;
}

}  // namespace storhfs
