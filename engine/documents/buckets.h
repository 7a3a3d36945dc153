#pragma once

#include <bitset>
#include <vector>

#include "engine/format/document_paths.h"
#include "engine/os/directory.h"
#include "engine/util/log.h"

namespace storhfs {

using BucketSet = std::bitset<Bucket::kCount>;

void for_each_bucket(const BucketSet& buckets, FunctionRef<void(Bucket)> visit);

/// Empty unless that is the name of a record which belongs in the bucket.
std::optional<RecordId> record_in(Bucket bucket, std::string_view name);

// Both tell the log, once, of entries that look like records and that they leave out.

BucketSet list_buckets(const Directory& root, const DocumentPaths& paths, Log& log);
/// Appends the ids of the records in a bucket, in no order.
void list_bucket(const Directory& root, const DocumentPaths& paths, Bucket bucket, Log& log,
                 std::vector<RecordId>& ids);

}  // namespace storhfs
