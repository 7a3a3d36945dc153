#include "fusefs/tree/hidden_scratch.h"

#include <fmt/format.h>

#include "engine/format/detection.h"
#include "engine/util/path.h"
#include "fusefs/scratch/scratch_file.h"

namespace storhfs {
namespace {

/// `rights` are for what is renamed.
void uncover(DirectoryNode& directory, const std::string& scratch_path, std::string_view name,
             const AttributeChange& rights = {}) {
  ScratchSpace& scratch = directory.volume().writable().scratch();
  const std::string& path = directory.watched().path();
  // A directory that is moving into the store has both names meanwhile.
  const auto pass = scratch.gate().pass();
  if (!scratch.stat(scratch_path)) return;
  const std::string taken = join_path(path, name);
  try {
    if (!rights.empty()) ScratchFile(scratch.root().open_directory(scratch_path)).apply(rights);
    const std::string moved =
        scratch.rename_to_free(scratch_path, join_path(ScratchSpace::top_of(path), name) + '~');
    directory.watched().touch();
    directory.store().log().write(
        LogLevel::kWarning, fmt::format("the store has taken the name {}, so the scratch there is now {}",
                                        taken, join_path(path, base_name(moved))));
  } catch (const Error& error) {
    directory.store().log().once(
        LogLevel::kWarning, scratch_path,
        fmt::format("the store's {} hides {}: {}", taken, scratch_path, error.what()));
  }
}

}  // namespace

void uncover_hidden_scratch(DirectoryNode& directory) {
  const ScratchSpace& scratch = directory.volume().writable().scratch();
  const std::string& path = directory.watched().path();
  const std::string top = ScratchSpace::top_of(path);
  for (const Listing::Name& name : scratch.list(top)) {
    if (directory.place_of(name.text).kind != Place::Kind::kScratch && !is_name_of_the_mount(name.text))
      uncover(directory, join_path(top, name.text), name.text);
  }
  const auto site = directory.watched().site();
  if (!site || !site->state.empty()) return;
  // Each may have been a plain directory, with scratch files in it.
  for (const std::string_view name : site->layout().own_names) {
    const std::string inner = ScratchSpace::top_of(join_path(path, name));
    if (name.empty() || scratch.list(inner).empty()) continue;
    const auto former = scratch.root().find_directory(join_path(path, name));
    const Ownership owner =
        former ? Ownership::of(*former) : Ownership::of(scratch.root().open_directory(inner));
    uncover(directory, inner, name,
            {.mode = owner.mode, .uid = owner.uid, .gid = owner.gid, .acl = owner.acl});
  }
}

}  // namespace storhfs
