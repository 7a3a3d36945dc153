#include "fusefs/scratch/scratch_target.h"

#include "fusefs/scratch/scratch_file.h"

namespace storhfs {
namespace {

class ScratchTarget final : public DraftTarget {
 public:
  ScratchTarget(ScratchSpace& scratch, ScratchSpace::ItemPtr item, std::shared_ptr<DraftTarget> record)
      : scratch_(scratch), item_(std::move(item)), record_(std::move(record)) {}

  void check(const Submission& /*submission*/) override {}  // A scratch file may hold anything.

  Saved save(const Caller& /*caller*/, const Submission& submission) override {
    const File file = open(O_RDWR);
    auto appended =
        submission.appended_from ? appended_to(file.read_start(file.stat().size), submission) : std::nullopt;
    const std::string_view bytes = appended ? *appended : submission.bytes;
    file.write_at(0, bytes);
    file.truncate(bytes.size());
    ScratchFile(file).choose(submission.attributes);
    file.sync();
    return {file.stat(), std::move(appended)};
  }

  std::string refuse(const Submission& submission, const Error& error) override {
    return record_->refuse(submission, error);
  }
  void withdraw(const std::string& refusal) override { record_->withdraw(refusal); }
  void set_attributes(const Caller& /*caller*/, const AttributeChange& attributes) override {
    const File file = open(O_PATH);
    ScratchFile(file).choose(attributes);
  }
  void sync(const Caller& /*caller*/) override {}  // save() has done it.
  ContentPtr current(const Caller& /*caller*/) override { return nullptr; }
  ProcessPtr writer(CallerId caller) override { return record_->writer(caller); }

  void enrol(const std::shared_ptr<Draft>& draft) override {
    scratch_.update(*item_, [&](ScratchSpace::Item& item) { item.drafts.add(draft); });
  }

 private:
  [[nodiscard]] File open(int flags) const {
    const std::string path = scratch_.snapshot(*item_).path;
    auto file = path.empty() ? std::nullopt : scratch_.root().find_file(path, flags);
    if (!file) throw Error(ESTALE, "the file was removed while it was open");
    return std::move(*file);
  }

  ScratchSpace& scratch_;
  ScratchSpace::ItemPtr item_;
  std::shared_ptr<DraftTarget> record_;
};

}  // namespace

std::shared_ptr<DraftTarget> scratch_target(ScratchSpace& scratch, ScratchSpace::ItemPtr item,
                                            std::shared_ptr<DraftTarget> record) {
  return std::make_shared<ScratchTarget>(scratch, std::move(item), std::move(record));
}

}  // namespace storhfs
