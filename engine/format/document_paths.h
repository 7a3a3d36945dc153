#pragma once

#include <string>

#include "engine/format/layout.h"
#include "engine/format/record_id.h"
#include "engine/util/path.h"

namespace storhfs {

/// Where a document collection keeps things, relative to the root.
class DocumentPaths {
 public:
  explicit DocumentPaths(std::string collection)
      : collection_(std::move(collection)), data_(join_path(collection_, layout::kData)) {}

  [[nodiscard]] const std::string& collection() const { return collection_; }
  [[nodiscard]] const std::string& data() const { return data_; }
  [[nodiscard]] std::string bucket(Bucket bucket) const { return join_path(data_, bucket.name()); }
  [[nodiscard]] std::string record(const RecordId& id) const {
    // Made for each record of a scan, so in one piece.
    std::string path;
    path.reserve(data_.size() + 4 + RecordId::kTextSize + RecordId::kSuffix.size());
    (((path += data_) += '/') += id.bucket().name()) += '/';
    id.append_file_name(path);
    return path;
  }
  [[nodiscard]] std::string private_directory() const { return join_path(collection_, layout::kPrivate); }
  [[nodiscard]] std::string indexes() const { return join_path(collection_, layout::kIndexes); }
  [[nodiscard]] std::string entries() const { return join_path(indexes(), "entries"); }
  [[nodiscard]] std::string manifest() const { return join_path(indexes(), layout::kManifest); }

 private:
  std::string collection_;
  std::string data_;
};

}  // namespace storhfs
