#include "fusefs/save/refusals.h"

#include <fmt/chrono.h>

#include <algorithm>

#include "engine/collection/presentation.h"
#include "engine/durable/state_directory.h"
#include "engine/json/json_error.h"
#include "engine/os/access.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/save/limits.h"

namespace storhfs {
namespace {

// Each holds a file for each refusal, under the same name. A reason is its line, a newline and the record's
// path. A refusal without a file in rights/ has the owner and mode of its reason.
constexpr std::string_view kRejected = "rejected";
constexpr std::string_view kReasons = "reasons";
constexpr std::string_view kRights = "rights";
constexpr std::string_view kEdits = "edits";

std::string kept_path(std::string_view directory, std::string_view name) {
  return StateDirectory::path_of(join_path(directory, name));
}

/// Another user's daemon keeps its own from us.
bool may_read_file(const Directory& root, const std::string& path) {
  const auto stat = root.stat_of(path);
  return stat && has_access(Caller(), Ownership::of(*stat), R_OK);
}

/// As one word for a shell.
std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("/._-").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (std::ranges::all_of(text, is_plain)) return text;
  return fmt::format("'{}'", fmt::join(split(text, '\''), R"('\'')"));
}

/// For a refusal without a file in edits/. Its line has the time, and then the file that was saved.
RefusedEdit edit_from_line(const Refusal& refusal) {
  const std::string file(refusal.file());
  const std::size_t start = refusal.line.find(' ') + 1;
  const std::string directory(
      parent_path(refusal.line.substr(start, refusal.line.find(file, start) + file.size() - start)));
  const auto id = id_in_any_presentation(file);
  if (!id || RecordId::from_file_name(file)) return {join_path(directory, file)};
  return {join_path(parent_path(parent_path(directory)), id->file_name()), std::string(base_name(directory))};
}

}  // namespace

bool Refusal::is_kept() const { return size > 0 || id_in_any_presentation(file()); }

const std::string& Refusal::line_for(const Caller& caller, const Directory& root) const {
  const bool may_read_all =
      std::ranges::all_of(quoted, [&](const KeptRights& each) { return each.let_read(caller, root); });
  return !quoted.empty() && may_read_all ? full_line : line;
}

// Each field ends with a NUL: the record's rights, the full line, and a path and its rights for each quoted
// file.
std::string Refusal::rights_text() const {
  std::string text = rights.text() + '\0' + full_line + '\0';
  for (const KeptRights& each : quoted) text += each.path + '\0' + each.text() + '\0';
  return text;
}

void Refusal::take_rights_text(std::string_view text) {
  const auto fields = split(text, '\0');
  if (fields.size() < 2) return;
  rights = KeptRights::parse(rights.path, fields[0]);
  full_line = printable(fields[1]);
  for (std::size_t at = 2; at + 1 < fields.size(); at += 2)
    quoted.push_back(KeptRights::parse(std::string(fields[at]), fields[at + 1]));
}

void Refusals::load() {
  if (std::exchange(loaded_, true)) return;
  const Directory& root = tree_.root();
  try {
    for (const std::string& name : root.names(StateDirectory::path_of(kReasons))) {
      const File file = root.open_file(kept_path(kReasons, name), O_RDONLY);
      const std::string text = file.read_start(std::min<std::uint64_t>(file.stat().size, 65536));
      const auto line_end = text.find('\n');
      if (line_end == std::string::npos) continue;
      const FileStat bytes = root.stat_of(kept_path(kRejected, name)).value_or(FileStat());
      Refusal refusal{.name = name,
                      .line = printable(text.substr(0, line_end)),
                      .rights = {text.substr(line_end + 1), {}, Ownership::of(file)},
                      .size = bytes.size,
                      .edit_size = root.stat_of(kept_path(kEdits, name)).value_or(FileStat()).size};
      if (may_read_file(root, kept_path(kRights, name))) {
        const File rights = root.open_file(kept_path(kRights, name), O_RDONLY);
        refusal.take_rights_text(rights.read_start(rights.stat().size));
      }
      refusals_.push_back(std::move(refusal));
    }
  } catch (const Error& error) {
    log_.info(std::string("earlier refusals are not shown: ") + error.what());
  }
}

bool Refusals::keep_on_disk(const Refusal& refusal, std::string_view bytes, std::string_view edit) const {
  const auto write = [&](std::string_view where, std::string_view content, const Ownership& owner) {
    const Directory directory = StateDirectory(tree_).directory(where);
    const auto file =
        unless_it_fails_with({EEXIST}, [&] { return std::optional(directory.create_file(refusal.name)); });
    if (!file) return false;
    file->write_at(0, content);
    file->set_acl({});  // Not one that it has inherited.
    owner.give_to(*file, 0);
    file->sync();
    directory.sync();
    return true;
  };
  const Caller self;
  const Ownership owner = refusal.rights.for_copy(refusal.owner(), self);
  const Ownership own{self.uid(), self.gid(), S_IRUSR | S_IWUSR};
  return write(kRights, refusal.rights_text(), own) && (bytes.empty() || write(kEdits, edit, own)) &&
         write(kReasons, refusal.line + '\n' + refusal.rights.path, owner) &&
         (bytes.empty() || write(kRejected, bytes, owner));
}

void Refusals::remove_from_disk(const std::string& name) const {
  try {
    for (const std::string_view where : {kRejected, kReasons, kRights, kEdits}) {
      if (const auto directory = tree_.root().find_directory(StateDirectory::path_of(where)))
        directory->remove_file(name);
    }
  } catch (const Error& error) {
    log_.warn(error.what());
  }
}

void Refusals::make_room(std::uint64_t size) {
  for (const Refusal& refusal : refusals_) size += refusal.size + refusal.edit_size;
  while (!refusals_.empty() &&
         (refusals_.size() >= save_limits::kMostRefusals || size > save_limits::kMostRefusedBytes)) {
    size -= refusals_.front().size + refusals_.front().edit_size;
    remove_from_disk(refusals_.front().name);
    refusals_.pop_front();
  }
}

std::string Refusals::way_on(const Refusal& refusal) const {
  if (refusal.edit_size == 0) return {};
  return "; to go on: storhfs edit " +
         shell_word(join_path(mount_point_, kept_path(kRejected, refusal.name)));
}

std::string Refusals::add(const Subject& subject, std::string_view bytes, const Error& error) {
  using std::chrono::microseconds;
  const std::string edit = bytes.empty() ? "" : subject.edit.bytes();
  Lock lock(mutex_);
  load();
  make_room(bytes.size() + edit.size());
  last_time_ = std::max<WallTime>(last_time_ + microseconds(1), tree_.root().os().wall_time());
  const timespec time = to_timespec(last_time_);
  const std::tm utc = fmt::gmtime(time.tv_sec);

  Refusal refusal{
      .name = fmt::format("{:%Y%m%dT%H%M%S}.{:06}Z-{}", utc, time.tv_nsec / 1000, base_name(subject.path)),
      .rights = KeptRights::of(tree_.root(), subject.backing_path),
      .size = bytes.size(),
      .edit_size = edit.size()};
  refusal.rights.file = subject.owner.for_file();
  const std::string kept_as =
      bytes.empty() ? "" : fmt::format(" (kept as .storhfs/{}/{})", kRejected, refusal.name);
  const Quotation* quotation = error.quotation();
  const std::string advice =
      quotation != nullptr && !quotation->advice.empty() ? "; " + quotation->advice : "";
  const auto line_of = [&](const std::string& reason) {
    return fmt::format("{:%Y-%m-%dT%H:%M:%S}Z {}", utc, printable(reason + kept_as + advice));
  };
  const std::string reason = reason_with_file(subject.path, error);
  refusal.line = line_of(reason);
  if (quotation != nullptr) {
    refusal.full_line =
        std::exchange(refusal.line, line_of(subject.path + ": " + quotation->discreet_reason));
    for (const std::string& path : quotation->paths)
      refusal.quoted.push_back(KeptRights::of(tree_.root(), path));
  }

  try {
    if (!keep_on_disk(refusal, bytes, edit)) {
      lock.unlock();
      return add(subject, bytes, error);  // With a later microsecond.
    }
  } catch (const Error& failure) {
    remove_from_disk(refusal.name);
    log_.warn(fmt::format("{}; the refused bytes are kept only until the unmount", failure.what()));
    const Ownership owner = refusal.owner();
    refusal.edit_in_memory = edit;
    refusal.in_memory =
        std::make_shared<Content>(FileStat{.atime = last_time_,
                                           .mtime = last_time_,
                                           .ctime = last_time_,
                                           .uid = owner.uid,
                                           .gid = owner.gid,
                                           .mode = static_cast<std::uint16_t>(S_IFREG | owner.mode)},
                                  std::string(bytes));
  }
  ++added_;
  log_.warn("refused " + reason + kept_as + way_on(refusal));
  return refusals_.emplace_back(std::move(refusal)).name;
}

void Refusals::remove(const std::string& name) {
  const Lock lock(mutex_);
  load();
  if (std::erase_if(refusals_, [&](const Refusal& refusal) { return refusal.name == name; }) > 0)
    remove_from_disk(name);
}

std::size_t Refusals::remove_if(const Caller& caller, FunctionRef<bool(const Refusal&)> matches) {
  const Lock lock(mutex_);
  load();
  return std::erase_if(refusals_, [&](const Refusal& refusal) {
    const bool goes = matches(refusal) && refusal.rights.let_read(caller, tree_.root());
    if (goes) remove_from_disk(refusal.name);
    return goes;
  });
}

std::string Refusals::errors_text(const Caller& caller) {
  std::string text;
  const Lock lock(mutex_);
  load();
  for (const Refusal& refusal : refusals_) {
    if (refusal.rights.let_read(caller, tree_.root()))
      text += refusal.line_for(caller, tree_.root()) + printable(way_on(refusal)) + '\n';
  }
  return text;
}

std::vector<Refusal> Refusals::kept(const Caller& caller) {
  std::vector<Refusal> found;
  const Lock lock(mutex_);
  load();
  for (const Refusal& refusal : refusals_) {
    if (refusal.is_kept() && refusal.rights.let_read(caller, tree_.root())) found.push_back(refusal);
  }
  std::ranges::sort(found, {}, &Refusal::name);
  return found;
}

std::vector<std::string> Refusals::names(const Caller& caller) {
  std::vector<std::string> found;
  for (Refusal& refusal : kept(caller)) found.push_back(std::move(refusal.name));
  return found;
}

const Refusal& Refusals::require(const Caller& caller, std::string_view name) {
  load();
  const auto refusal = std::ranges::find(refusals_, name, &Refusal::name);
  if (refusal == refusals_.end() || refusal->size == 0 || !refusal->rights.let_read(caller, tree_.root()))
    throw Error(ENOENT, fmt::format("there is no refused save named {}", name));
  return *refusal;
}

std::string Refusals::reason_of(const Caller& caller, std::string_view name) {
  const Lock lock(mutex_);
  const std::string& line = require(caller, name).line_for(caller, tree_.root());
  const std::size_t start = line.find(' ', line.find(name.substr(name.find('-') + 1))) + 1;
  return line.substr(start, line.rfind(" (kept as ") - start);
}

RefusedEdit Refusals::edit_of(const Caller& caller, std::string_view name) {
  const Lock lock(mutex_);
  const Refusal& refusal = require(caller, name);
  if (refusal.in_memory) return RefusedEdit::parse(refusal.edit_in_memory);
  const std::string path = kept_path(kEdits, name);
  const ContentPtr kept = may_read_file(tree_.root(), path) ? Content::at(tree_.root(), path) : nullptr;
  return kept ? RefusedEdit::parse(kept->read_all()) : edit_from_line(refusal);
}

ContentPtr Refusals::open(const Caller& caller, std::string_view name) {
  const Lock lock(mutex_);
  load();
  const auto refusal = std::ranges::find(refusals_, name, &Refusal::name);
  if (refusal == refusals_.end() || !refusal->is_kept() || !refusal->rights.let_read(caller, tree_.root()))
    return nullptr;
  if (refusal->in_memory) return refusal->in_memory;
  auto file = tree_.root().find_file(kept_path(refusal->size > 0 ? kRejected : kReasons, name));
  if (!file) return nullptr;
  // The kernel goes by the mode, and must let in a caller whom only an ACL does.
  const Ownership owner = refusal->owner();
  const AttributeChange shown = owner.acl.empty() ? AttributeChange{owner.mode, owner.uid, owner.gid}
                                                  : AttributeChange{S_IRUSR, caller.uid(), caller.gid()};
  const FileStat stat = shown.applied_to(file->stat());
  if (refusal->size == 0) return std::make_shared<Content>(stat, std::string());
  return Content::settled(std::make_shared<Content>(stat, std::move(*file)));
}

}  // namespace storhfs
