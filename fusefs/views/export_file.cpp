#include "fusefs/views/export_file.h"

#include <cstdio>
#include "fusefs/vfs/generated_file.h"

namespace storhfs {
namespace {

class ExportHandle final : public Handle {
 public:
  ExportHandle(View view, const Caller& caller)
      : view_(std::move(view)), export_(view_.start_export(caller)) {}

  std::string read(std::uint64_t offset, std::uint64_t size) override {
    // Shells read ahead and seek back.
    constexpr std::uint64_t kKeptBehind = std::uint64_t{256} << 10U;
    const Lock lock(mutex_);
    if (offset < start_) {
      export_.rewind();
      start_ = 0;
      window_.clear();
    }
    while (start_ + window_.size() < offset + size) {
      const std::string piece = export_.next();
      view_.directory().store().require_present();
      if (piece.empty()) break;
      const std::uint64_t passed = std::min<std::uint64_t>(offset - start_, window_.size());
      const std::uint64_t dropped = passed - std::min(passed, kKeptBehind);
      window_.erase(0, dropped) += piece;
      start_ += dropped;
    }
    return offset - start_ < window_.size() ? window_.substr(offset - start_, size) : std::string();
  }

 private:
  View view_;
  Mutex mutex_;
  Export export_ GUARDED_BY(mutex_);
  std::uint64_t start_ GUARDED_BY(mutex_) = 0;
  std::string window_ GUARDED_BY(mutex_);
};

class ExportFile final : public Node {
 public:
  explicit ExportFile(View view)
      : view_(std::move(view)),
        stat_(view_.identity().applied_to(made_up_stat(view_.volume().store.os(), S_IFREG | 0444))) {}

  Attributes attributes() override { return {stat_, kUntilInvalidated}; }

  std::unique_ptr<Handle> open(const Caller& caller, int flags) override {
    if (opens_for_writing(flags)) throw Error(EPERM, "an export can only be read");
    return std::make_unique<ExportHandle>(view_, caller);
  }

 private:
  View view_;
  FileStat stat_;
};

ContentPtr spooled_export(const View& view, const Caller& caller) {
  // NOLINTNEXTLINE(clang-analyzer-unix.Stream): it does not see that `stream` closes it.
  const std::unique_ptr<FILE, int (*)(FILE*)> stream(std::tmpfile(), std::fclose);
  UniqueFd descriptor(stream ? ::fcntl(::fileno(stream.get()), F_DUPFD_CLOEXEC, 0) : -1);
  if (!descriptor) throw Error::from_os(errno, "create", "a temporary file");
  File file(view.volume().store.os(), std::move(descriptor), "an export's temporary file");
  Export records = view.start_export(caller);
  for (std::uint64_t size = 0;;) {
    caller.stop_if_interrupted();
    const std::string piece = records.next();
    if (piece.empty()) break;
    file.write_at(std::exchange(size, size + piece.size()), piece);
  }
  view.directory().store().require_present();
  return Content::holding(std::move(file));
}

}  // namespace

std::shared_ptr<Node> make_export_file(const View& view, const Caller& caller) {
  if (view.services().needs_true_sizes)
    return std::make_shared<GeneratedFile>(view.identity(), spooled_export(view, caller));
  return std::make_shared<ExportFile>(view);
}

}  // namespace storhfs
