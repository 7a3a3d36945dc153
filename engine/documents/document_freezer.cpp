#include "engine/documents/document_freezer.h"

#include "engine/documents/limits.h"
#include "engine/format/document_paths.h"
#include "engine/os/thread.h"
#include "engine/snapshot/directory_mirror.h"

namespace storhfs {
namespace {

struct BucketCopy {
  Bucket bucket;
  DirectoryMirror mirror;
  /// Records that belong in another bucket.
  bool has_strays = false;

  void link_records() {
    mirror.link_files([&](std::string_view name) {
      const auto id = RecordId::from_file_name(name);
      has_strays = has_strays || (id && id->bucket().number() != bucket.number());
      return id.has_value();
    });
  }
};

class DocumentFreezer final : public Freezer {
 public:
  DocumentFreezer(const Directory& root, const Site& site, const DirectoryMirror& top)
      : root_(root),
        paths_(site.collection),
        private_(top.below(layout::kPrivate)),
        indexes_(top.below(layout::kIndexes)),
        data_(top.below(layout::kData)) {}

  void catch_up(const Caller& caller) override {
    if (private_.changed())
      private_.link_files([](std::string_view name) { return name == base_name(layout::kSchema); });
    if (indexes_.changed())
      indexes_.link_files([](std::string_view name) { return name == layout::kManifest; });
    Predecessor* predecessor = data_.predecessor();
    if (data_.changed()) {
      root_.list(paths_.data(), [&](std::string_view name, EntryType type) {
        const auto bucket = Bucket::parse(name);
        if (type != EntryType::kDirectory || !bucket || buckets_.contains(name)) return;
        if (predecessor != nullptr) predecessor->hand_over(join_path(paths_.data(), name), data_.to());
        buckets_.emplace(name, BucketCopy{*bucket, data_.below(name)});
      });
    }
    std::vector<BucketCopy*> changed;
    for (auto& [name, bucket] : buckets_) {
      if (bucket.mirror.changed()) changed.push_back(&bucket);
    }
    in_parallel(threads_for(changed.size(), root_.os().threads(), documents_limits::kBucketsWorthAThread),
                changed.size(), [&](std::size_t number, std::size_t thread) {
                  if (thread == 0) caller.stop_if_interrupted();
                  changed[number]->link_records();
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
    for (const auto& [name, bucket] : buckets_) bucket.mirror.finish();
    for (const DirectoryMirror* directory : {&data_, &indexes_, &private_}) directory->finish();
  }

 private:
  const Directory& root_;
  DocumentPaths paths_;
  DirectoryMirror private_;
  DirectoryMirror indexes_;
  DirectoryMirror data_;
  std::map<std::string, BucketCopy, std::less<>> buckets_;
};

}  // namespace

std::unique_ptr<Freezer> make_document_freezer(const Directory& root, const Site& site,
                                               DirectoryMirror& top) {
  return std::make_unique<DocumentFreezer>(root, site, top);
}

}  // namespace storhfs
