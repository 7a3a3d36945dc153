#include "engine/durable/state_directory.h"

#include <fmt/format.h>

#include <cerrno>

#include <unistd.h>
#include "engine/util/error.h"
#include "engine/util/hash.h"
#include "engine/util/path.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

std::string format_text() { return fmt::format("{}\n", StateDirectory::kFormat); }

void check_format(const File& file) {
  const std::string text = file.read_start(32);
  if (text == format_text()) return;
  throw Error(
      EROFS,
      fmt::format("{} says format '{}', and this storhfs knows only {}; upgrade it, or mount with -o ro",
                  file.path(), text.substr(0, text.find('\n')), StateDirectory::kFormat));
}

}  // namespace

std::string StateDirectory::path_of(std::string_view name) { return join_path(kName, name); }

std::string StateDirectory::key_for(std::string_view store_path) { return xxh128_hex(store_path); }

Ownership StateDirectory::writers_only(Ownership owner) {
  owner.mode |= S_IRWXU;
  if ((owner.mode & S_IWGRP) == 0) owner.mode &= ~mode_t{S_IRWXG};
  for (Acl::Entry& entry : owner.acl.entries) {
    if ((entry.rights & W_OK) == 0) entry.rights = 0;
  }
  if ((owner.mode & S_IWOTH) == 0) owner.mode &= ~mode_t{S_IRWXO};
  return owner;
}

void StateDirectory::require_known_format() const {
  if (const auto file = tree_->root().find_file(path_of("format"))) check_format(*file);
}

Directory StateDirectory::directory(std::string_view below) const {
  const Ownership owner = writers_only(Ownership::of(tree_->root()));
  check_format(tree_->file(path_of("format"), O_RDONLY, owner, format_text()));
  return tree_->directory(path_of(below), owner);
}

LockPtr StateDirectory::lock(const Caller& caller, std::string_view below) const {
  const Directory& root = tree_->root();
  return FileLock::take(caller, root, path_of(below),
                        [&] { std::ignore = file(below, Ownership::of(root), {}); });
}

File StateDirectory::file(std::string_view below, const Ownership& owner,
                          std::string_view first_bytes) const {
  if (!tree_->root().stat_of_checked_path(path_of(below))) std::ignore = directory(parent_path(below));
  return tree_->file(path_of(below), O_RDWR, writers_only(owner), first_bytes);
}

}  // namespace storhfs
