#include "engine/ledger/replay.h"

#include <utility>
#include "engine/format/record_data.h"
#include "engine/util/error.h"

namespace storhfs {

LedgerFiles Replay::current_files() {
  try {
    refusal_.clear();
    gone_ = false;
    return format_->files();
  } catch (const Error& error) {
    refusal_ = error.what();
    gone_ = error.code() == ENOENT;
    return files_ && files_->empty() ? files_ : std::make_shared<std::vector<LedgerFile>>();
  }
}

void Replay::read(std::size_t file, LedgerRecords::Observer observer) {
  LedgerFileReader& reader = readers_[file];
  // A copy may be made within the second of a version that it has left out.
  const Duration later = std::chrono::seconds(reader.file().compacted ? 1 : 0);
  reader.read(*root_, *format_, [&](const LedgerFileReader::Line& line) {
    records_.apply(line, static_cast<std::uint32_t>(file), reader.stat().value_or(FileStat()).mtime + later,
                   observer);
  });
  troubled_.erase(file);
  if (!reader.problems(is_last(file)).empty()) troubled_.insert(file);
}

/// False if that cannot be done by reading on.
bool Replay::follow(const LedgerFiles& files, const Scrutiny& scrutiny, LedgerRecords::Observer observer,
                    bool& attributes) {
  using News = LedgerFileReader::News;
  if (std::exchange(distrusted_, false) ||
      (files != files_ && std::ranges::mismatch(*files_, *files).in1 != files_->end()))
    return false;
  if (readers_.empty()) return files->empty();
  const bool rolled = files->size() > files_->size();
  files_ = files;
  const std::size_t last = readers_.size() - 1;
  std::set<std::size_t> suspects = troubled_;
  suspects.insert(last);
  for (std::size_t file = 0; file < last && (scrutiny.all_files || !scrutiny.paths.empty()); ++file) {
    if (scrutiny.all_files || scrutiny.paths.contains(readers_[file].file().path)) suspects.insert(file);
  }
  for (const std::size_t file : suspects) {
    LedgerFileReader& reader = readers_[file];
    const std::uint64_t size = reader.good_size();
    const News news = reader.look(*root_, scrutiny.thorough);
    if (news == News::kRewritten) return false;
    attributes = attributes || news == News::kAttributes;
    if (news != News::kNone || (file == last && rolled)) read(file, observer);
    // Lines that were added to a sealed file come before those that we have applied since.
    if (file < last && reader.good_size() != size) return false;
  }
  while (readers_.size() < files->size()) {
    readers_.emplace_back((*files)[readers_.size()]);
    read(readers_.size() - 1, observer);
  }
  return true;
}

void Replay::start_over(LedgerFiles files, LedgerRecords::Observer observer) {
  const LedgerRecords earlier = std::move(records_);
  do {
    files_ = std::move(files);
    records_ = {};
    troubled_.clear();
    readers_ = {files_->begin(), files_->end()};
    for (std::size_t file = 0; file < readers_.size(); ++file)
      read(file, [](const RecordId&, StateNumber, StateNumber) {});
    // A compaction may have taken a file away under us.
    files = troubled_.empty() ? files_ : current_files();
  } while (files != files_);
  records_.succeed(earlier, observer);
}

bool Replay::catch_up(const Scrutiny& scrutiny, LedgerRecords::Observer observer) {
  LedgerFiles files = current_files();
  bool attributes = false;
  if (follow(files, scrutiny, observer, attributes)) return attributes;
  start_over(std::move(files), observer);
  return true;
}

FileStat Replay::stat_of(const LedgerRecord& record) const {
  FileStat stat = readers_[record.file].stat().value_or(FileStat());
  stat.inode = std::uint64_t{record.version} << 32U | record.checksum;
  stat.atime = stat.birth = stat.ctime = stat.mtime = record.mtime;
  stat.mode = static_cast<std::uint16_t>(S_IFREG | (stat.mode & DEFFILEMODE));
  stat.set_size(kRecordLineBesidesData + record.data_size);
  return stat;
}

std::string Replay::failure() const {
  for (const std::size_t file : troubled_) {
    if (!readers_[file].failure().empty()) return readers_[file].failure();
  }
  return refusal_;
}

std::optional<std::string> Replay::missing_file() const {
  for (const std::size_t file : troubled_) {
    if (readers_[file].is_missing()) return readers_[file].file().path;
  }
  return std::nullopt;
}

std::vector<std::string> Replay::problems() const {
  std::vector<std::string> found;
  if (!refusal_.empty()) found.push_back(refusal_);
  for (const std::size_t file : troubled_)
    std::ranges::move(readers_[file].problems(is_last(file)), std::back_inserter(found));
  return found;
}

}  // namespace storhfs
