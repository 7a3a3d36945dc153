#include "engine/ledger/ledger_file_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/format/ledger_format.h"
#include "engine/ledger/limits.h"
#include "engine/os/lines.h"
#include "engine/util/error.h"
#include "engine/util/hash.h"

namespace storhfs {

void LedgerFileReader::read(const Directory& root, const LedgerFormat& format,
                            FunctionRef<void(const Line&)> visit) {
  try {
    failure_.clear();
    const auto now = root.stat_of(file_.path);
    // If it has just been replaced, the next look must find that out.
    if (read_to_ > 0 && stat_ && (!now || now->inode != stat_->inode)) return;
    stat_ = now;
    if (!now) return;
    if (!now->is_regular()) throw Error(EIO, file_.path + " is not a regular file");
    const File file = root.open_file(file_.path, O_RDONLY);
    while (!scan(file, format, visit)) {
    }
  } catch (const Error& error) {
    failure_ = error.what();
  }
}

/// False if it must be done again, because a writer cut the tail and appended while we were reading it.
bool LedgerFileReader::scan(const File& file, const LedgerFormat& format,
                            FunctionRef<void(const Line&)> visit) {
  std::optional<BadLine> bad;  // The first since the last good line.
  bool consistent = true;
  std::uint64_t next = read_to_;
  unended_size_.reset();
  scan_lines(file, read_to_, [&](std::string_view text, bool whole) {
    std::uint64_t offset = std::exchange(next, next + text.size() + (whole ? 1 : 0));
    if (!consistent) return;
    auto json = whole || format.reads_unended_line() ? unframe_line(text) : std::nullopt;
    if (!json) {
      if (!bad) bad = {offset, text.size(), strong_hash(text)};
      const auto joined = whole ? find_joined_line(text) : std::nullopt;
      if (!joined) return;
      text.remove_prefix(*joined);
      offset += *joined;
      json = unframe_line(text);
    }
    if (const auto passed = std::exchange(bad, std::nullopt)) {
      consistent = strong_hash(file.read_part(passed->offset, passed->size)) == passed->hash;
      if (!consistent) return;
      note_damage(passed->offset);
    }
    // With its checksum right it was written whole, so it is never a torn tail.
    const std::string_view payload = json.value_or("");
    if (const auto effect = format.parse(payload)) {
      visit({offset, static_cast<std::uint32_t>(text.size()), payload, *effect});
    } else {
      note_damage(offset);
    }
    if (!whole) {
      unended_size_ = next;
      return;
    }
    read_to_ = next;
    last_line_ = offset;
    last_head_.assign(text.begin(), payload.begin());
    checksums_ += checksum_before(payload);
  });
  torn_ = bad.has_value();
  return consistent;
}

std::optional<std::uint64_t> LedgerFileReader::first_bad_line() const {
  if (!damaged_at_.empty()) return std::ranges::min(damaged_at_);
  return torn_ ? std::optional(read_to_) : std::nullopt;
}

void LedgerFileReader::note_damage(std::uint64_t offset) {
  if (damaged_at_.size() < ledger_limits::kMostDamageNamed && std::ranges::count(damaged_at_, offset) == 0)
    damaged_at_.push_back(offset);
}

bool LedgerFileReader::still_has_last_line(const File& file) const {
  return file.read_part(last_line_, last_head_.size()) == last_head_;
}

bool LedgerFileReader::still_has_all_lines(const File& file) const {
  std::uint64_t checksums = 0;
  for_each_line(file, 0, false, [&](std::string_view line) {
    if (const auto json = unframe_line(line)) checksums += checksum_before(*json);
  });
  return checksums == checksums_;
}

LedgerFileReader::News LedgerFileReader::look(const Directory& root, bool thorough) {
  try {
    const auto now = root.stat_of(file_.path);
    if (!now || !stat_) return !now && !stat_ ? News::kNone : News::kRewritten;
    if (now->inode != stat_->inode || now->size < good_size()) return News::kRewritten;
    if (now->mode != stat_->mode || now->uid != stat_->uid || now->gid != stat_->gid)
      return News::kAttributes;
    if (!failure_.empty())
      return read_to_ == 0 || still_has_last_line(root.open_file(file_.path, O_RDONLY)) ? News::kGrown
                                                                                        : News::kRewritten;
    // A torn tail may have given way to a line of the same length.
    if (now->size != stat_->size || torn_)
      return still_has_last_line(root.open_file(file_.path, O_RDONLY)) ? News::kGrown : News::kRewritten;
    // An append moves the mtime a moment before the size.
    if (now->mtime == stat_->mtime || !thorough) return News::kNone;
    const File file = root.open_file(file_.path, O_RDONLY);
    if (still_has_all_lines(file)) return News::kGrown;
    return file.stat().size > now->size && still_has_last_line(file) ? News::kGrown : News::kRewritten;
  } catch (const Error& error) {
    return failure_ == error.what() ? News::kGrown : News::kRewritten;
  }
}

std::vector<std::string> LedgerFileReader::problems(bool is_last) const {
  std::vector<std::uint64_t> offsets = damaged_at_;
  if (torn_ && !is_last) offsets.push_back(read_to_);
  std::vector<std::string> messages;
  // storh makes the last one when it needs it.
  if (is_missing() && !is_last) messages.push_back(file_.path + " is missing");
  if (!failure_.empty()) messages.push_back(failure_);
  for (const std::uint64_t offset : offsets) {
    messages.push_back(
        fmt::format("{}: bad line at offset {}; storh will cut the file there when it next opens it",
                    file_.path, offset));
  }
  return messages;
}

}  // namespace storhfs
