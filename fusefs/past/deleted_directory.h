#pragma once

#include "fusefs/past/past_directory.h"

namespace storhfs {

/// `.deleted/`: the records that were removed through storhfs and are still missing, as they last were.
class DeletedDirectory final : public PastDirectory {
 public:
  using PastDirectory::PastDirectory;

  std::optional<Entry> lookup(const Caller& caller, std::string_view name) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller) override;
};

/// The ids that the caller sees in the `.deleted/` of `directory`.
std::vector<RecordId> deleted_ids(const Caller& caller, DirectoryNode& directory);

}  // namespace storhfs
