#include "engine/documents/document_collection.h"

#include <cerrno>

#include "engine/documents/index/index_manifest.h"
#include "engine/documents/limits.h"
#include "engine/format/schema/schema.h"
#include "engine/os/access.h"
#include "engine/util/path.h"

namespace storhfs {

FileStat DocumentCollection::description_stat() {
  const Directory& root = source_.root();
  const auto manifest = unless_it_fails_with({EACCES}, [&] { return root.stat_of(paths_.manifest()); });
  if (manifest && manifest->is_regular()) return *manifest;
  FileStat stat = root.open_directory(paths_.collection()).stat();
  stat.birth = stat.mtime;  // Each snapshot has a new copy of the directory.
  stat.mode = static_cast<std::uint16_t>(S_IFREG | (stat.mode & DEFFILEMODE));
  return stat;
}

ContentPtr DocumentCollection::description() {
  const FileStat stat = description_stat();
  return description_content(source_.root(), paths_.collection(),
                             {Engine::kDocuments, read_index_manifest(source_.root(), paths_)}, stat);
}

ContentPtr DocumentCollection::open(const RecordId& id) {
  tracker_.watch_contents(id.bucket());
  return source_.document_at(paths_.record(id));
}

ContentPtr DocumentCollection::hold(const RecordId& id) {
  if (!source_.is_local() || source_.is_snapshot()) return open(id);
  tracker_.watch_contents(id.bucket());
  auto file = source_.root().find_file(paths_.record(id));
  return file ? Content::holding(std::move(*file)) : nullptr;
}

BulkRead DocumentCollection::bulk_read() {
  if (!source_.is_local() || source_.is_snapshot()) {
    return [this](const RecordId& id) {
      const ContentPtr content = open(id);
      return content ? std::optional(content->read_all()) : std::nullopt;
    };
  }
  auto data = std::make_shared<std::optional<Directory>>(source_.root().find_directory(paths_.data()));
  return [this, data = std::move(data), buffer = std::string(documents_limits::kUsualLargestRecord, '\0'),
          path = std::string()](const RecordId& id) mutable -> std::optional<std::string> {
    tracker_.watch_contents(id.bucket());
    (path = id.bucket().name()) += '/';
    id.append_file_name(path);
    const auto file = *data ? (*data)->find_file(path) : std::nullopt;
    if (!file) return std::nullopt;
    try {
      if (const std::size_t size = file->read_once(buffer); size < buffer.size())
        return buffer.substr(0, size);
    } catch (const Error&) {
      if (file->stat().is_regular()) throw;
    }
    const FileStat stat = file->stat();
    return stat.is_regular() ? std::optional(file->read_start(stat.size)) : std::nullopt;
  };
}

void DocumentCollection::require_access(const Caller& caller, const std::optional<RecordId>& id,
                                        unsigned rights) {
  if (needs_no_check(caller)) return;
  source_.require_access(caller, backing_path(id), rights);
}

void DocumentCollection::require_listing(const Caller& caller) {
  if (needs_no_check(caller)) return;
  source_.require_access(caller, paths_.data(), R_OK | X_OK);
  const auto data = source_.root().find_directory(paths_.data());
  for_each_bucket(tracker_.buckets(), [&](Bucket bucket) {
    if (source_.is_snapshot()) {
      source_.require_access(caller, join_path(paths_.data(), bucket.name()), R_OK | X_OK);
    } else if (data) {
      storhfs::require_access(caller, *data, bucket.name(), R_OK | X_OK);  // A shorter walk.
    }
  });
}

}  // namespace storhfs
