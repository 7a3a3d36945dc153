#include "tests/support/fake_kernel.h"

#include "fusefs/tree/directory_node.h"

namespace storhfs::test {

class FakeKernel::Sink final : public EntrySink {
 public:
  explicit Sink(std::size_t room) : room_(room) {}

  [[nodiscard]] bool wants_nodes() const override { return true; }
  [[nodiscard]] bool has_room_for(std::string_view /*name*/) const override { return entries.size() < room_; }
  void add(const std::string& name, const Entry& entry, Cookie next) override {
    entries.push_back({{name, next}, entry});
  }

  std::vector<std::pair<Listed, Entry>> entries;

 private:
  std::size_t room_;
};

FakeKernel::FakeKernel(const fs::path& root, const WatchOptions& watch, const FilesystemOptions& options)
    : caller_(::geteuid(), ::getegid(), 1),
      store_(os_, log_.log(), root, watch),
      mounted_(store_, *this, requests_, options) {
  inodes_[NodeId::kRoot].references = 1;
}

void FakeKernel::drop_attributes(NodeId node) {
  if (const auto found = inodes_.find(node); found != inodes_.end()) found->second.valid_until = {};
}

void FakeKernel::drop_entry(NodeId directory, std::string_view name) {
  const std::scoped_lock lock(mutex_);
  dropped_entries_.emplace(directory, name);
}

void FakeKernel::link(const DentryKey& key, const Entry& entry) {
  Inode& inode = inodes_[entry.node];
  ++inode.lookups;
  ++inode.references;
  inode.stat = entry.attributes.stat;
  inode.valid_until = os_.now() + entry.attributes.valid_for;
  ++inodes_.at(key.first).references;
  std::optional<Dentry> replaced;
  if (const auto found = dentries_.find(key); found != dentries_.end()) replaced = found->second;
  dentries_[key] = {entry.node, os_.now() + entry.valid_for};
  if (!replaced) return;
  release(replaced->node);
  release(key.first);
}

void FakeKernel::unlink_dentry(const DentryKey& key) {
  const auto dentry = dentries_.extract(key);
  if (!dentry) return;
  const NodeId node = dentry.mapped().node;
  for (auto child = dentries_.lower_bound({node, ""}); child != dentries_.end() && child->first.first == node;
       child = dentries_.lower_bound({node, ""})) {
    unlink_dentry(DentryKey(child->first));
  }
  release(node);
  release(key.first);
}

void FakeKernel::release(NodeId node) {
  Inode& inode = inodes_.at(node);
  if (--inode.references > 0) return;
  filesystem_.forget(node, inode.lookups);
  inodes_.erase(node);
}

NodeId FakeKernel::resolve(const fs::path& path, bool revalidate) {
  NodeId node = NodeId::kRoot;
  for (const fs::path& name : path) {
    const DentryKey key(node, name);
    const auto cached = dentries_.find(key);
    if (revalidate || cached == dentries_.end() || cached->second.valid_until <= os_.now()) {
      const auto entry = filesystem_.lookup(caller_, node, key.second);
      if (!entry) {
        unlink_dentry(key);
        throw Error(ENOENT, path.string() + " is missing");
      }
      link(key, *entry);
    }
    node = dentries_.at(key).node;
  }
  return node;
}

FileStat FakeKernel::fstat(NodeId node) {
  Inode& inode = inodes_.at(node);
  if (inode.valid_until <= os_.now()) {
    const Attributes attributes = filesystem_.attributes(caller_, node);
    inode.stat = attributes.stat;
    inode.valid_until = os_.now() + attributes.valid_for;
  }
  return inode.stat;
}

FakeKernel::OpenFile FakeKernel::open(const fs::path& path, int flags) {
  return open_found([&](bool retry) { return resolve(path, retry); }, flags);
}

FakeKernel::OpenFile FakeKernel::reopen(NodeId node, int flags) {
  return open_found([&](bool /*retry*/) { return node; }, flags);
}

FakeKernel::OpenFile FakeKernel::open_found(FunctionRef<NodeId(bool retry)> find, int flags) {
  for (bool retry = false;; retry = true) {
    const NodeId node = find(retry);
    if (before_open) before_open();
    try {
      HandleId handle{};
      filesystem_.open(caller_, node, flags, [&](const Opened& opened) { handle = opened.handle; });
      ++inodes_.at(node).references;
      return {node, handle};
    } catch (const Error& error) {
      if (retry || error.code() != ESTALE) throw;
    }
  }
}

FakeKernel::OpenFile FakeKernel::open_directory(const fs::path& path, int flags) {
  const NodeId node = resolve(path);
  const HandleId handle = filesystem_.open_directory(caller_, node, flags).handle;
  ++inodes_.at(node).references;
  return {node, handle};
}

std::vector<FakeKernel::Listed> FakeKernel::list(const OpenFile& directory, Cookie after, std::size_t most) {
  Sink sink(most);
  filesystem_.list(directory.handle, after, sink, [] {});
  std::vector<Listed> names;
  for (const auto& [listed, entry] : sink.entries) {
    if (entry.node != NodeId::kNone) link({directory.node, listed.name}, entry);
    names.push_back(listed);
  }
  return names;
}

void FakeKernel::close(const OpenFile& file) {
  filesystem_.release(file.handle);
  release(file.node);
}

std::string FakeKernel::read_whole(const fs::path& path) {
  const OpenFile file = open(path);
  std::string bytes = read(file);
  close(file);
  return bytes;
}

Names FakeKernel::list_whole(const fs::path& path) {
  const OpenFile directory = open_directory(path);
  Names names;
  for (auto page = list(directory, Cookie::kStart, 50); !page.empty();
       page = list(directory, page.back().next, 50)) {
    for (const Listed& entry : page) {
      if (entry.name != "." && entry.name != "..") names.push_back(entry.name);
    }
  }
  close(directory);
  return names;
}

void FakeKernel::apply_invalidations() {
  volume().kernel.invalidations.wait_until_sent();
  std::unique_lock lock(mutex_);
  const auto dropped = std::exchange(dropped_entries_, {});
  lock.unlock();
  for (const DentryKey& key : dropped) unlink_dentry(key);
}

void FakeKernel::settle() {
  handle_events();
  apply_invalidations();
}

void FakeKernel::pass_time(Duration time) {
  os_.advance(time);
  volume().scheduler.run_due();
}

void FakeKernel::shrink(const std::function<bool()>& choose) {
  std::vector<DentryKey> chosen;
  for (const auto& [key, dentry] : dentries_) {
    if (choose()) chosen.push_back(key);
  }
  for (const DentryKey& key : chosen) unlink_dentry(key);
}

}  // namespace storhfs::test
