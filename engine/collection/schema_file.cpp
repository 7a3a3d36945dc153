#include "engine/collection/schema_file.h"

#include "engine/durable/collection_lock.h"
#include "engine/durable/staging.h"
#include "engine/format/schema/schema.h"
#include "engine/util/path.h"

namespace storhfs {

void store_schema(DurableTree& tree, const CollectionWriter& writer, const std::optional<std::string>& text,
                  std::optional<WallTime> mtime) {
  const Directory& root = tree.root();
  const std::string& collection = writer.site().collection;
  const std::string path = schema_path(collection);
  const auto old = root.find_file(path, O_PATH);
  if (!old && !text) return;
  const Ownership usual = collection_ownership(root, collection);
  const auto model = root.find_file(writer.backing_path(std::nullopt), O_PATH);
  // Without a manifest there is nothing that a chmod of the description could have changed.
  const Ownership owner = model ? Ownership::of(*model) : usual.for_file();
  if (old && read_schema_text(root, collection) == text) {
    if (Ownership::of(*old) == owner && !mtime) return;
    if (!mtime) mtime = old->stat().mtime;
  }
  sweep_temporary_files(root, std::string(parent_path(path)), Depth::kTopOnly);
  Staging staging(tree, usual, 1);
  if (text) {
    staging.write(path, *text + '\n', [&](const File& file) {
      file.set_acl(owner.acl);
      owner.give_to(file, R_OK);
      file.apply({.mtime = mtime});
    });
  } else {
    staging.remove(path);
  }
  staging.carry_out();
}

}  // namespace storhfs
