#include "fusefs/kernel/notifier.h"

#include <fcntl.h>
#include <linux/fuse.h>
#include <sched.h>
#include <sys/ioctl.h>

#include <fmt/format.h>
#include <cerrno>
#include <string>

#include "engine/util/error.h"
#include "engine/util/path.h"
#include "fusefs/kernel/descriptors.h"
#include "fusefs/kernel/own_listing.h"

namespace storhfs {
namespace {

/// A second handle on the same connection. Empty if this user may not open the device.
UniqueFd clone_device(int device) {
  UniqueFd clone(::open("/dev/fuse", O_RDWR | O_CLOEXEC));
  auto source = static_cast<std::uint32_t>(device);
  if (clone && ::ioctl(clone.get(), FUSE_DEV_IOC_CLONE, &source) != 0) clone.reset();
  return clone;
}

// Written by hand because libfuse would use its own descriptor, and log, from a thread that has neither.
template <typename Body>
void send_notice(int device, fuse_notify_code code, const Body& body, std::string_view tail = {}) {
  const std::size_t size = sizeof(fuse_out_header) + sizeof body + tail.size();
  const fuse_out_header header{.len = static_cast<std::uint32_t>(size), .error = code, .unique = 0};
  std::string message(size, '\0');
  std::memcpy(message.data(), &header, sizeof header);
  std::memcpy(&message[sizeof header], &body, sizeof body);
  tail.copy(&message[sizeof header + sizeof body], tail.size());
  // It fails if the kernel has nothing to drop, or is unmounted.
  [[maybe_unused]] const ssize_t ignored = ::write(device, message.data(), size);
}

}  // namespace

void Notifier::connect(int device, Log& log) {
  constexpr std::string_view kMayHang = "after a kill -9 the mount may hang until umount -f";
  // A helper hands the device over without this flag. The requests that the daemon has read fail only once
  // the last copy of its descriptor is closed, so the guard must not inherit one.
  ::fcntl(device, F_SETFD, FD_CLOEXEC);
  device_ = clone_device(device);
  if (!device_) {
    log.warn(fmt::format("this user cannot open /dev/fuse; {}", kMayHang));
    device_.reset(::fcntl(device, F_DUPFD_CLOEXEC, 0));
  }
  if (!device_) throw Error::from_os(errno, "duplicate", "/dev/fuse");
  try {
    guard_.emplace(device_.get());
  } catch (const Error& error) {
    log.warn(fmt::format("{}; {}", error.what(), kMayHang));
  }
}

void Notifier::disconnect() {
  guard_.reset();
  device_.reset();
}

void Notifier::prepare_thread() {
  if (::unshare(CLONE_FILES) == 0) close_all_but({device_.get(), guard_ ? guard_->notifier_token() : -1});
}

void Notifier::drop_attributes(NodeId node) {
  send_notice(device_.get(), FUSE_NOTIFY_INVAL_INODE,
              fuse_notify_inval_inode_out{.ino = static_cast<std::uint64_t>(node), .off = -1});
}

void Notifier::store_pages(NodeId node, std::string_view bytes) {
  send_notice(device_.get(), FUSE_NOTIFY_STORE,
              fuse_notify_store_out{.nodeid = static_cast<std::uint64_t>(node),
                                    .size = static_cast<std::uint32_t>(bytes.size())},
              bytes);
}

void Notifier::drop_pages(NodeId node) {
  send_notice(device_.get(), FUSE_NOTIFY_INVAL_INODE,
              fuse_notify_inval_inode_out{.ino = static_cast<std::uint64_t>(node)});
}

void Notifier::list_directory(const std::string& path, Cookie after,
                              FunctionRef<bool(std::string_view name)> goes_on) {
  if (mount_point_) list_own_directory(join_path(*mount_point_, path), after, goes_on);
}

void Notifier::drop_entry(NodeId directory, std::string_view name) {
  send_notice(device_.get(), FUSE_NOTIFY_INVAL_ENTRY,
              fuse_notify_inval_entry_out{.parent = static_cast<std::uint64_t>(directory),
                                          .namelen = static_cast<std::uint32_t>(name.size())},
              std::string(name) + '\0');
}

}  // namespace storhfs
