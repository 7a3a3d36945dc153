#include "fusefs/kernel/request.h"

#include <fmt/format.h>
#include <linux/fuse.h>

#include <algorithm>
#include "engine/os/access.h"
#include "engine/os/process.h"

namespace storhfs {
namespace {

double to_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

/// Failures that are an everyday answer rather than a fault, or that were logged as refusals.
bool is_everyday(int code) {
  constexpr std::array kEveryday = {ENOENT,       ESTALE, EEXIST,  ENOTEMPTY, ENOTDIR, EISDIR, EINTR,
                                    ENAMETOOLONG, EXDEV,  EBADMSG, EFBIG,     EAGAIN,  EBUSY};
  return std::ranges::find(kEveryday, code) != kEveryday.end();
}

fuse_file_info file_info(const Opened& opened, fuse_file_info info) {
  info.fh = static_cast<std::uint64_t>(opened.handle);
  info.direct_io = opened.caching == Caching::kDirect ? 1 : 0;
  info.keep_cache = opened.caching == Caching::kKept ? 1 : 0;
  // A flush ends fcntl locks, but for a record's readers the round trip would slow every scan.
  info.noflush = opens_for_writing(info.flags) || opened.caching == Caching::kUntilReopened ? 0 : 1;
  return info;
}

}  // namespace

struct stat to_stat(const FileStat& stat) {
  struct stat raw{};
  raw.st_ino = stat.inode;
  raw.st_mode = stat.mode;
  raw.st_nlink = stat.links;
  raw.st_uid = stat.uid;
  raw.st_gid = stat.gid;
  raw.st_size = static_cast<off_t>(stat.size);
  raw.st_blocks = stat.blocks;
  raw.st_atim = to_timespec(stat.atime);
  raw.st_mtim = to_timespec(stat.mtime);
  raw.st_ctim = to_timespec(stat.ctime);
  return raw;
}

fuse_entry_param to_entry_param(const Entry& entry) {
  return {.ino = static_cast<fuse_ino_t>(entry.node),
          .attr = to_stat(entry.attributes.stat),
          .attr_timeout = to_seconds(entry.attributes.valid_for),
          .entry_timeout = to_seconds(entry.valid_for)};
}

Request::Request(fuse_req_t request, EndedBy ended_by, Stage stage, LockPtr lock)
    : Caller(fuse_req_ctx(request)->uid, fuse_req_ctx(request)->gid, fuse_req_ctx(request)->pid),
      request_(request),
      server_(*static_cast<Server*>(fuse_req_userdata(request))),
      ended_by_(ended_by),
      stage_(stage),
      lock_(std::move(lock)) {}

const Groups& Request::groups() const {
  if (read_groups_) return *read_groups_;
  Groups& groups = read_groups_.emplace();
  // libfuse reads them from /proc, where another namespace's has someone else under the caller's id.
  if (thread() == 0 || !proc_is_of_our_namespace()) return groups;
  std::vector<gid_t> found(static_cast<std::size_t>(std::max(0, fuse_req_getgroups(request_, 0, nullptr))));
  if (fuse_req_getgroups(request_, static_cast<int>(found.size()), found.data()) == std::ssize(found))
    groups = std::move(found);
  return groups;
}

bool Request::interrupted() const {
  return stage_ == Stage::kKilled || server_.stopping ||
         (fuse_req_interrupted(request_) != 0 &&
          (ended_by_ == EndedBy::kAnySignal || has_fatal_signal_pending(thread())));
}

void Request::reply(const std::optional<Entry>& entry) const {
  // The kernel is never told to remember that a name is missing, so a new record is found at once.
  if (!entry) {
    fuse_reply_err(request_, ENOENT);
    return;
  }
  const fuse_entry_param param = to_entry_param(*entry);
  if (fuse_reply_entry(request_, &param) != 0) filesystem().forget(entry->node, 1);
}

void Request::reply(const Attributes& attributes) const {
  const struct stat raw = to_stat(attributes.stat);
  fuse_reply_attr(request_, &raw, to_seconds(attributes.valid_for));
}

void Request::reply_file(const Opened& opened, const fuse_file_info& asked) const {
  const fuse_file_info info = file_info(opened, asked);
  if (fuse_reply_open(request_, &info) != 0) filesystem().release(opened.handle);
}

void Request::reply_directory(const Opened& opened, fuse_file_info info) const {
  info.fh = static_cast<std::uint64_t>(opened.handle);
  info.keep_cache = 1;  // Or the kernel drops the pages that other readers are using.
  info.cache_readdir = opened.caching == Caching::kKept ? 1 : 0;
  if (fuse_reply_open(request_, &info) != 0) filesystem().release(opened.handle);
}

void Request::reply_created(const std::pair<Entry, Opened>& created, const fuse_file_info& asked) const {
  const fuse_entry_param param = to_entry_param(created.first);
  const fuse_file_info info = file_info(created.second, asked);
  if (fuse_reply_create(request_, &param, &info) == 0) return;
  filesystem().release(created.second.handle);
  filesystem().forget(created.first.node, 1);
}

int Request::errno_for(std::string_view operation, const std::exception& error) const {
  int code = dynamic_cast<const std::bad_alloc*>(&error) != nullptr ? ENOMEM : EIO;
  if (const auto* known = dynamic_cast<const Error*>(&error)) code = known->code();
  filesystem().log().write(is_everyday(code) ? LogLevel::kDebug : LogLevel::kWarning,
                           fmt::format("{}: {}", operation, error.what()));
  if (dynamic_cast<const GroupsUnknown*>(&error) != nullptr) filesystem().report_unknown_groups(*this);
  // The kernel takes ENOSYS to mean that it need never send this kind of request again, and nvim takes
  // EOPNOTSUPP for success.
  return code == ENOSYS || code == EOPNOTSUPP ? EIO : code;
}

DirectoryReply::~DirectoryReply() {
  for (const NodeId node : unsent_) request_.filesystem().forget(node, 1);
}

bool DirectoryReply::has_room_for(std::string_view name) const {
  const std::size_t head = with_nodes_ ? FUSE_NAME_OFFSET_DIRENTPLUS : FUSE_NAME_OFFSET;
  return used_ + FUSE_DIRENT_ALIGN(head + name.size()) <= buffer_.size();
}

void DirectoryReply::add(const std::string& name, const Entry& entry, Cookie next) {
  const auto offset = static_cast<off_t>(next);
  const bool has_node = entry.node != NodeId::kNone;
  if (with_nodes_ && !has_node) used_ += sizeof(fuse_entry_out);  // Zeros stand for no node.
  const std::span<char> room = std::span(buffer_).subspan(used_);
  if (has_node) {
    unsent_.push_back(entry.node);
    const fuse_entry_param param = to_entry_param(entry);
    used_ += fuse_add_direntry_plus(request_.raw(), room.data(), room.size(), name.c_str(), &param, offset);
  } else {
    bare_.st_ino = entry.attributes.stat.inode;
    bare_.st_mode = entry.attributes.stat.mode;
    used_ += fuse_add_direntry(request_.raw(), room.data(), room.size(), name.c_str(), &bare_, offset);
  }
}

void DirectoryReply::send() {
  if (fuse_reply_buf(request_.raw(), buffer_.data(), used_) == 0) unsent_.clear();
}

AttributeChange to_attribute_change(const struct stat& raw, int which) {
  const auto when = [&](int flag, auto value) {
    return (which & flag) != 0 ? std::optional(value) : std::nullopt;
  };
  // The kernel fills in the time when "now" is asked for.
  return {.mode = when(FUSE_SET_ATTR_MODE, raw.st_mode & ALLPERMS),
          .uid = when(FUSE_SET_ATTR_UID, raw.st_uid),
          .gid = when(FUSE_SET_ATTR_GID, raw.st_gid),
          .atime = when(FUSE_SET_ATTR_ATIME, to_wall_time(raw.st_atim)),
          // A truncate's own new mtime is not one that the writer chose.
          .mtime = (which & FUSE_SET_ATTR_SIZE) != 0 ? std::nullopt
                                                     : when(FUSE_SET_ATTR_MTIME, to_wall_time(raw.st_mtim))};
}

}  // namespace storhfs
