#pragma once

#include <map>

#include "fusefs/cli/mounted_store.h"
#include "fusefs/vfs/filesystem.h"
#include "tests/support/files.h"
#include "tests/support/memory_log.h"
#include "tests/support/test_os.h"

namespace storhfs::test {

/// The core without a mount. Like the kernel it caches names and attributes until they time out or are
/// invalidated, counts lookups, and retries once after ESTALE. No background thread runs: events and
/// invalidations arrive only when the test says so.
class FakeKernel final : KernelCache {
 public:
  struct OpenFile {
    NodeId node;
    HandleId handle;
  };
  struct Listed {
    std::string name;
    Cookie next;
  };

  explicit FakeKernel(const fs::path& root, const WatchOptions& watch = {},
                      const FilesystemOptions& options = {});
  ~FakeKernel() override { mounted_.stop(); }

  TestOs& os() { return os_; }
  MountedStore& mounted() { return mounted_; }
  const Volume& volume() { return mounted_.volume(); }
  Filesystem& filesystem() { return filesystem_; }
  [[nodiscard]] const Caller& caller() const { return caller_; }
  [[nodiscard]] std::string log_text() const { return log_.text(); }

  // These throw Error, as the system calls would fail.
  NodeId resolve(const fs::path& path, bool revalidate = false);
  FileStat stat(const fs::path& path) { return fstat(resolve(path)); }
  FileStat fstat(NodeId node);
  OpenFile open(const fs::path& path, int flags = O_RDONLY);
  /// As an open of /proc/self/fd/N, whose retry has no name to look up.
  OpenFile reopen(NodeId node, int flags);
  /// By default as a walker, who gets nodes.
  OpenFile open_directory(const fs::path& path, int flags = O_NOFOLLOW);
  std::string read(const OpenFile& file) { return filesystem_.read(file.handle, 0, 1U << 30U); }
  std::vector<Listed> list(const OpenFile& directory, Cookie after, std::size_t most);
  void close(const OpenFile& file);
  std::string read_whole(const fs::path& path);
  Names list_whole(const fs::path& path);

  /// Runs between the lookup and the open, each time.
  std::function<void()> before_open;

  void handle_events() { store_.watcher().catch_up(); }
  void apply_invalidations();
  void settle();
  void pass_time(Duration time);
  /// Forgets the nodes that are not in use and that `choose` picks, as under memory pressure.
  void shrink(const std::function<bool()>& choose);
  void shrink() {
    shrink([] { return true; });
  }

 private:
  struct Inode {
    std::uint64_t lookups = 0;
    std::size_t references = 0;  // Its names, its children's names, and open files.
    FileStat stat;
    Instant valid_until;
  };
  struct Dentry {
    NodeId node;
    Instant valid_until;
  };
  using DentryKey = std::pair<NodeId, std::string>;
  class Sink;

  void drop_attributes(NodeId node) override;
  void drop_entry(NodeId directory, std::string_view name) override;
  void drop_pages(NodeId /*node*/) override {}

  OpenFile open_found(FunctionRef<NodeId(bool retry)> find, int flags);
  void link(const DentryKey& key, const Entry& entry);
  void unlink_dentry(const DentryKey& key);
  void release(NodeId node);

  TestOs os_;
  MemoryLog log_;
  Caller caller_;
  Store store_;
  RequestCounts requests_{{}};
  std::mutex mutex_;
  std::set<DentryKey> dropped_entries_;  // Guarded by mutex_.
  MountedStore mounted_;
  Filesystem& filesystem_ = mounted_.filesystem();
  std::map<NodeId, Inode> inodes_;
  std::map<DentryKey, Dentry> dentries_;
};

}  // namespace storhfs::test
