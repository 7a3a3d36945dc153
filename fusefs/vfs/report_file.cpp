#include "fusefs/vfs/report_file.h"

#include <unordered_set>

#include "engine/util/text.h"
#include "fusefs/vfs/generated_file.h"
#include "fusefs/vfs/limits.h"

namespace storhfs {

class ReportFile::Reader final : public Handle {
 public:
  explicit Reader(std::shared_ptr<ReportFile> file) : file_(std::move(file)) {
    const Lock lock(file_->mutex_);
    ++file_->readers_;
  }
  ~Reader() override {
    const Lock lock(file_->mutex_);
    --file_->readers_;
  }

  std::string read(std::uint64_t offset, std::uint64_t size) override {
    const Lock lock(file_->mutex_);
    return file_->text_.substr(std::min<std::uint64_t>(offset, file_->text_.size()), size);
  }
  [[nodiscard]] Caching caching() const override { return Caching::kUntilReopened; }
  [[nodiscard]] Resources footprint() override { return {.memory = file_->attributes().stat.size}; }

 private:
  std::shared_ptr<ReportFile> file_;
};

ReportFile::ReportFile(const Os& os, Identity identity, const Caller& caller, std::string text, Source log)
    : os_(os), identity_(identity), user_(caller.uid()), log_(std::move(log)) {
  const Lock lock(mutex_);
  if (log_) last_log_ = text;
  set_text(std::move(text));
}

void ReportFile::set_text(std::string text) {
  text_ = std::move(text);
  stat_ = identity_.applied_to(made_up_stat(os_, S_IFREG | 0444));
  stat_.set_size(text_.size());
}

/// The kernel keeps none, so that it learns the size that holds after an open.
Attributes ReportFile::attributes() {
  const Lock lock(mutex_);
  return {stat_};
}

void ReportFile::append_new_lines(const Caller& caller) {
  std::string now = log_(caller);
  const std::vector<std::string_view> old_lines = split(last_log_, '\n');
  std::unordered_multiset<std::string_view> known(old_lines.begin(), old_lines.end());
  std::string added;
  for (const std::string_view line : split(now, '\n')) {
    if (known.extract(line).empty()) (added += line) += '\n';
  }
  last_log_ = std::move(now);
  // A follower takes a shorter file for a rotated one.
  if (!added.empty()) set_text(text_.size() > vfs_limits::kLongestFollowedLog ? added : text_ + added);
}

Attributes ReportFile::attributes_for(const Caller& caller) {
  const Lock lock(mutex_);
  // Another user can get here through a descriptor, and may see other lines.
  if (log_ && readers_ > 0 && caller.uid() == user_) append_new_lines(caller);
  return {stat_};
}

std::unique_ptr<Handle> ReportFile::open(const Caller& /*caller*/, int flags) {
  if (opens_for_writing(flags)) throw Error(EPERM, "this file can only be read");
  return std::make_unique<Reader>(std::static_pointer_cast<ReportFile>(shared_from_this()));
}

bool ReportFile::take_over(Node& fresh) {
  auto* other = dynamic_cast<ReportFile*>(&fresh);
  if (other == nullptr || other->user_ != user_) return false;
  std::string text;
  {
    const Lock lock(other->mutex_);
    text = other->text_;
  }
  const Lock lock(mutex_);
  if (text == text_) return true;
  if (readers_ > 0) return false;
  if (log_) last_log_ = text;
  set_text(std::move(text));
  return true;
}

}  // namespace storhfs
