#include "fusefs/scratch/scratch_file.h"

#include <fcntl.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <algorithm>
#include <array>
#include <climits>

#include "engine/util/error.h"

namespace storhfs {
namespace {

/// Of the form of our temporary names, which no listing shows.
constexpr const char* kStandInName = ".storhfs-attributes.new";
constexpr const char* kOriginAttribute = "user.storhfs.origin";
/// A letter for each of mode, user, group and ACL. It holds no values, since the file's owner can write it.
constexpr const char* kChosenAttribute = "user.storhfs.chosen";
constexpr std::string_view kChosenLetters = "muga";

}  // namespace

ScratchFile::ScratchFile(const File& file) : file_(&file) {
  if (!file.stat().is_directory()) return;
  try {
    stand_in_ = Directory::open_root(file.os(), file.proc_path()).find_file(kStandInName, O_PATH);
  } catch (const Error& error) {
    if (error.code() != EACCES) throw;
  }
}

FileStat ScratchFile::stat() const {
  if (!stand_in_) return file_->stat();
  const FileStat shown = stand_in_->stat();
  return AttributeChange{shown.permissions(), shown.uid, shown.gid}.applied_to(file_->stat());
}

Acl ScratchFile::acl(AclKind kind) const { return (kind == AclKind::kAccess ? holder() : *file_).acl(kind); }

Ownership ScratchFile::ownership() const { return Ownership::of(holder()); }

void ScratchFile::apply(const AttributeChange& change) const {
  holder().apply({.mode = change.mode, .uid = change.uid, .gid = change.gid, .acl = change.acl});
  file_->apply({.atime = change.atime, .mtime = change.mtime, .default_acl = change.default_acl});
}

std::optional<std::string> ScratchFile::marks() const {
  std::string letters(kChosenLetters.size(), '\0');
  const ssize_t size =
      ::getxattr(file_->proc_path().c_str(), kChosenAttribute, letters.data(), letters.size());
  if (size < 0 && errno != ENODATA) return std::nullopt;
  letters.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  return letters;
}

void ScratchFile::set_marks(const std::string& letters) const {
  const auto set = [&] {
    return ::setxattr(file_->proc_path().c_str(), kChosenAttribute, letters.data(), letters.size(), 0) == 0
               ? 0
               : errno;
  };
  int failure = set();
  // A daemon that is not root needs the right to write.
  if (const mode_t mode = file_->stat().permissions(); failure == EACCES) {
    file_->apply({.mode = mode | S_IWUSR});
    failure = set();
    file_->apply({.mode = mode});
  }
  if (failure != 0 && failure != EOPNOTSUPP)
    throw Error::from_os(failure, "note the rights of", file_->path());
}

void ScratchFile::choose(const AttributeChange& change) const {
  const FileStat before = stat();
  const AttributeChange needed = change.changing(before);
  apply(needed);
  if (!change.changes_rights() || !(before.is_regular() || before.is_directory())) return;
  // A chown to the owner that it has already is a tool's habit.
  const std::array is_chosen = {change.mode.has_value(), needed.uid.has_value(), needed.gid.has_value(),
                                change.acl.has_value()};
  const std::string earlier = marks().value_or("");
  std::string letters;
  for (std::size_t place = 0; place < is_chosen.size(); ++place) {
    const char letter = kChosenLetters[place];
    if (is_chosen.at(place) || earlier.find(letter) != std::string::npos) letters += letter;
  }
  if (letters != earlier) set_marks(letters);
}

std::optional<AttributeChange> ScratchFile::chosen_rights() const {
  const auto letters = marks();
  if (!letters) return std::nullopt;
  const auto has = [&](char letter) { return letters->find(letter) != std::string::npos; };
  AttributeChange chosen;
  if (letters->empty()) return chosen;
  const Ownership now = ownership();
  if (has('m')) chosen.mode = now.mode;
  if (has('u')) chosen.uid = now.uid;
  if (has('g')) chosen.gid = now.gid;
  if (has('a')) chosen.acl = now.acl;
  return chosen;
}

std::optional<KeptRights> ScratchFile::origin() const {
  std::string text(XATTR_SIZE_MAX, '\0');
  const ssize_t size = ::getxattr(file_->proc_path().c_str(), kOriginAttribute, text.data(), text.size());
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(size, 0)));
  const auto line_end = text.find('\n');
  if (line_end == std::string::npos) return std::nullopt;
  return KeptRights::parse(text.substr(line_end + 1), text.substr(0, line_end));
}

void ScratchFile::set_origin(const KeptRights& record) const {
  const std::string text = record.text() + '\n' + record.path;
  if (::fsetxattr(file_->fd(), kOriginAttribute, text.data(), text.size(), 0) != 0 && errno != EOPNOTSUPP)
    throw Error::from_os(errno, "note the origin of", file_->path());
}

void ScratchFile::open_up(const Directory& directory, const Ownership& open) {
  if (directory.stat_of(kStandInName)) return;
  Ownership::of(directory).give_to(directory.open_file(kStandInName, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR),
                                   0);
  directory.set_acl({});
  open.give_to(directory, 0);
}

void ScratchFile::prepare_removal(const Directory& parent, const std::string& name) {
  const auto directory = parent.find_directory(name);
  if (directory && ScratchFile(*directory).stand_in_ && directory->names("").size() == 1)
    directory->remove_file(kStandInName);
}

}  // namespace storhfs
