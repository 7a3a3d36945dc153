#include "engine/documents/buckets.h"

#include "engine/format/temporary_name.h"

#include <fmt/format.h>

namespace storhfs {
namespace {

void note_stray(Log& log, const std::string& directory, std::string_view name, EntryType type) {
  if (is_temporary_name(name)) return;
  if (type != EntryType::kDirectory && type != EntryType::kSymlink && !name.ends_with(RecordId::kSuffix))
    return;
  log.once(LogLevel::kWarning, "stray " + directory,
           fmt::format("{} is not shown: it is a symlink, or not where storh would put it",
                       join_path(directory, name)));
}

}  // namespace

void for_each_bucket(const BucketSet& buckets, FunctionRef<void(Bucket)> visit) {
  for (std::size_t number = 0; number < buckets.size(); ++number) {
    if (buckets[number]) visit(Bucket(number));
  }
}

std::optional<RecordId> record_in(Bucket bucket, std::string_view name) {
  const auto id = RecordId::from_file_name(name);
  return id && id->bucket().number() == bucket.number() ? id : std::nullopt;
}

BucketSet list_buckets(const Directory& root, const DocumentPaths& paths, Log& log) {
  BucketSet buckets;
  root.list(paths.data(), [&](std::string_view name, EntryType type) {
    if (const auto bucket = Bucket::parse(name); bucket && type == EntryType::kDirectory) {
      buckets.set(bucket->number());
    } else {
      note_stray(log, paths.data(), name, type);
    }
  });
  return buckets;
}

void list_bucket(const Directory& root, const DocumentPaths& paths, Bucket bucket, Log& log,
                 std::vector<RecordId>& ids) {
  const std::string path = paths.bucket(bucket);
  root.list(path, [&](std::string_view name, EntryType type) {
    if (const auto id = record_in(bucket, name); id && type == EntryType::kRegular) {
      ids.push_back(*id);
    } else {
      note_stray(log, path, name, type);
    }
  });
}

}  // namespace storhfs
