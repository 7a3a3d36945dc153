#include "fusefs/views/export_file.h"

#include "engine/os/temporary_file.h"
#include "fusefs/vfs/generated_file.h"

namespace storhfs {
namespace {

ContentPtr spooled_export(const View& view, const Caller& caller) {
  Export records = view.start_export(caller);
  File file = make_temporary_file(view.volume().store.os(), "an export's temporary file");
  for (std::uint64_t size = 0;;) {
    caller.stop_if_interrupted();
    const std::string piece = records.next();
    if (piece.empty()) break;
    file.write_at(std::exchange(size, size + piece.size()), piece);
  }
  view.directory().store().require_present();

  return Content::holding(std::move(file));
}

class ExportHandle final : public Handle {
 public:
  explicit ExportHandle(ContentPtr content) : content_(std::move(content)) {}

  std::string read(std::uint64_t offset, std::uint64_t size) override { return content_->read(offset, size); }

 private:
  ContentPtr content_;
};

/// sendfile, sshfs, tar and rsync read a file only as far as its size. So the export is written out when the
/// kernel first asks for its attributes. The lookup does not do that, since it keeps writers out of the
/// directory.
class ExportFile final : public Node {
 public:
  ExportFile(View view, uid_t user)
      : view_(std::move(view)),
        user_(user),
        stat_(view_.identity().applied_to(made_up_stat(view_.volume().store.os(), S_IFREG | 0444))) {}

  Attributes attributes() override { return {stat_}; }

  Attributes attributes_for(const Caller& caller) override {
    FileStat stat = stat_;
    stat.set_size(content_for(caller)->stat().size);
    return {stat};
  }

  std::unique_ptr<Handle> open(const Caller& caller, int flags) override {
    if (opens_for_writing(flags)) throw Error(EPERM, "an export can only be read");
    return std::make_unique<ExportHandle>(content_for(caller));
  }

 private:
  ContentPtr content_for(const Caller& caller) {
    // Another user can get here through a descriptor. They may read other records.
    if (caller.uid() != user_) return spooled_export(view_, caller);
    const Lock lock(mutex_);
    ContentPtr content = content_.lock();
    if (content) return content;
    content_ = content = spooled_export(view_, caller);
    // For the open that follows. The kernel may keep the node itself for good.
    view_.volume().scheduler.after(std::chrono::seconds(1), [content] {});
    return content;
  }

  View view_;
  uid_t user_;
  FileStat stat_;
  Mutex mutex_;
  std::weak_ptr<const Content> content_ GUARDED_BY(mutex_);
};

}  // namespace

std::shared_ptr<Node> make_export_file(const View& view, const Caller& caller) {
  if (view.services().has_no_opens)
    return std::make_shared<GeneratedFile>(view.identity(), spooled_export(view, caller));
  return std::make_shared<ExportFile>(view, caller.uid());
}

}  // namespace storhfs
