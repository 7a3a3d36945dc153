#include "engine/documents/document_freezer.h"

#include "engine/documents/limits.h"
#include "engine/format/document_paths.h"
#include "engine/os/thread.h"
#include "engine/snapshot/directory_mirror.h"

namespace storhfs {
namespace {

/// The stamps of the buckets that the next snapshot need not list, if they still have them.
using SettledBuckets = std::set<std::uint64_t>;

std::string settled_path(const DocumentPaths& paths) {
  return join_path(paths.private_directory(), ".storhfs-settled");
}

SettledBuckets settled_in(const Directory& snapshot, const DocumentPaths& paths) {
  std::array<std::uint64_t, Bucket::kCount> stamps{};
  unless_it_fails([&] {
    std::ignore = snapshot.open_file(settled_path(paths), O_RDONLY)
                      .read_at(0, {reinterpret_cast<char*>(stamps.data()), sizeof stamps});
  });
  return {stamps.begin(), stamps.end()};
}

struct BucketCopy {
  Bucket bucket;
  DirectoryMirror mirror;
  /// Records that belong in another bucket.
  bool has_strays = false;
  std::vector<RecordId> added;

  void link_records(bool notes_added) {
    const std::vector<std::string> names = mirror.link_files([&](std::string_view name) {
      const auto id = RecordId::from_file_name(name);
      has_strays = has_strays || (id && id->bucket().number() != bucket.number());
      return id.has_value();
    });
    for (const std::string& name : names) {
      if (const auto id = notes_added ? RecordId::from_file_name(name) : std::nullopt) added.push_back(*id);
    }
  }
};

class DocumentFreezer final : public Freezer {
 public:
  DocumentFreezer(const Directory& root, const Site& site, const DirectoryMirror& top)
      : root_(root),
        paths_(site.collection),
        private_(top.below(layout::kPrivate)),
        indexes_(top.below(layout::kIndexes)),
        has_taken_over_(top.predecessor() != nullptr &&
                        top.predecessor()->hand_over(paths_.data(), top.to())),
        data_(top.below(layout::kData)) {
    if (has_taken_over_ && root.on_local_filesystem())
      settled_ = settled_in(top.predecessor()->root(), paths_);
  }

  void catch_up(const Caller& caller) override {
    if (private_.changed())
      private_.link_files([](std::string_view name) { return name == base_name(layout::kSchema); });
    if (indexes_.changed())
      indexes_.link_files([](std::string_view name) { return name == layout::kManifest; });
    if (data_.changed()) {
      root_.list(paths_.data(), [&](std::string_view name, EntryType type) {
        const auto bucket = Bucket::parse(name);
        if (type != EntryType::kDirectory || !bucket || buckets_.contains(name)) return;
        buckets_.emplace(name, BucketCopy{*bucket, data_.below(name)});
      });
      for (const std::string& name : data_.to().names(paths_.data())) {
        if (!buckets_.contains(name)) data_.remove(name);
      }
    }
    std::vector<BucketCopy*> changed;
    for (auto& [name, bucket] : buckets_) {
      if (!bucket.mirror.changed()) continue;
      const auto stamp = bucket.mirror.was_untouched() ? bucket.mirror.stamp() : std::nullopt;
      if (!stamp || !settled_.contains(*stamp)) changed.push_back(&bucket);
    }
    settled_.clear();
    in_parallel(threads_for(changed.size(), root_.os().threads(), documents_limits::kBucketsWorthAThread),
                changed.size(), [&](std::size_t number, std::size_t thread) {
                  if (thread == 0) caller.stop_if_interrupted();
                  changed[number]->link_records(has_taken_over_);
                });
  }

  [[nodiscard]] std::set<std::string> whole_directories() const override {
    std::set<std::string> paths;
    for (const auto& [name, bucket] : buckets_) {
      if (!bucket.has_strays && bucket.mirror.has_only_files()) paths.insert(join_path(paths_.data(), name));
    }
    return paths;
  }

  void finish() override {
    std::vector<const BucketCopy*> all;
    all.reserve(buckets_.size());
    for (const auto& [name, bucket] : buckets_) all.push_back(&bucket);
    in_parallel(threads_for(all.size(), root_.os().threads()), all.size(),
                [&](std::size_t number, std::size_t /*thread*/) { all[number]->mirror.finish(); });
    if (has_taken_over_) report_changes();
    for (const DirectoryMirror* directory : {&data_, &indexes_, &private_}) directory->finish();
  }

 private:
  /// To the backup that has asked for this snapshot, and to its next one.
  void report_changes() const {
    std::vector<RecordId>& added = data_.predecessor()->added()[paths_.collection()];
    std::string stamps;
    for (const auto& [name, bucket] : buckets_) {
      added.insert(added.end(), bucket.added.begin(), bucket.added.end());
      if (const auto stamp = bucket.has_strays ? std::nullopt : bucket.mirror.stamp())
        stamps.append(reinterpret_cast<const char*>(&*stamp), sizeof *stamp);
    }
    data_.to().create_file(settled_path(paths_)).write_at(0, stamps);
  }

  const Directory& root_;
  DocumentPaths paths_;
  DirectoryMirror private_;
  DirectoryMirror indexes_;
  bool has_taken_over_;
  DirectoryMirror data_;
  SettledBuckets settled_;
  std::map<std::string, BucketCopy, std::less<>> buckets_;
};

}  // namespace

std::unique_ptr<Freezer> make_document_freezer(const Directory& root, const Site& site,
                                               DirectoryMirror& top) {
  return std::make_unique<DocumentFreezer>(root, site, top);
}

}  // namespace storhfs
