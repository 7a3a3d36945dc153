#include "engine/bulk/bulk_target.h"

#include <fmt/format.h>

#include "engine/durable/journal.h"
#include "engine/os/access.h"
#include "engine/util/path.h"

namespace storhfs {

DirectoryWriter& BulkTarget::writer(const std::string& path) {
  return writers_.try_emplace(path, workspace_, path, WriterOptions()).first->second;
}

void BulkTarget::settle(const Caller& caller, const std::string& /*path*/) {
  for (const std::string& path : Journal::collections(root(), [](const Error& damage) { throw damage; })) {
    if (const auto engine = writer(path).find_current()) engine->recover(caller);
  }
}

void BulkTarget::make_directory(const Caller& caller, const std::string& path,
                                FunctionRef<Ownership(const Directory&)> owner) {
  if (root().find_directory(path)) return;
  const std::string parent(parent_path(path));
  require_write_in(caller, root(), parent);
  const Directory above = root().open_directory(parent, O_RDONLY);
  Ownership wanted = owner(above);
  wanted.mode |= S_IRWXU;
  workspace_.tree().make_directory(above, std::string(base_name(path)), wanted);
  announce(parent, {});
}

void require_record_size(std::uint64_t size, std::uint64_t max_record_size) {
  if (size > max_record_size)
    throw Error(EFBIG, fmt::format("larger than the limit of {} bytes (max_record_size)", max_record_size));
}

}  // namespace storhfs
