#include "fusefs/save/directory_saves.h"

#include <fcntl.h>

#include "engine/format/document_paths.h"
#include "engine/os/access.h"

namespace storhfs {
namespace {

std::optional<Ownership> ownership_of_document(const DirectoryWriter& writer, const RecordId& id) {
  const auto file = writer.root().find_file(DocumentPaths(writer.path()).record(id), O_PATH);
  return file ? std::optional(Ownership::of(*file)) : std::nullopt;
}

class RecordTarget final : public DraftTarget {
 public:
  RecordTarget(DirectorySaves& saves, const RecordOrDescription& name)
      : saves_(saves), kept_(saves.weak_from_this().lock()), name_(name) {
    if (name) opened_as_ = ownership_of_document(saves.writer, *name);
  }

  void check(const Submission& submission) override { saves_.pipeline.check(name_, submission); }
  Saved save(const Caller& caller, const Submission& submission) override {
    Saved saved = saves_.pipeline.save(caller, name_, submission);
    if (name_) saves_.removals.withdraw_report(*name_);
    return saved;
  }
  std::string refuse(const Submission& submission, const Error& error) override {
    Submission refused = submission;
    refused.opened_as = opened_as_;
    return saves_.pipeline.refuse(name_, refused, error);
  }
  void withdraw(const std::string& refusal) override { saves_.pipeline.withdraw(refusal); }
  void set_attributes(const Caller& caller, const AttributeChange& attributes) override {
    saves_.pipeline.set_attributes(caller, name_, attributes);
  }
  void sync(const Caller& caller) override { saves_.sync_saves(caller); }
  void was_read(CallerId caller, const Presentation& presentation, const ContentPtr& version) override {
    const Site site = saves_.pipeline.site();
    if (name_)
      saves_.holdings.opened(caller, FileVersion::of(HoldKeys::of(site.collection, *name_, presentation),
                                                     HeldVersion::of(version, site.state)));
  }

  ProcessPtr writer(CallerId caller) override { return saves_.holdings.writer(caller); }

  void enrol(const std::shared_ptr<Draft>& draft) override { saves_.drafts.add(name_, draft); }

  ContentPtr current(const Caller& caller) override {
    const auto engine = saves_.writer.current();
    if (!may_access(caller, saves_.writer.root(), engine->backing_path(name_), R_OK)) return nullptr;
    return name_ ? saves_.pipeline.current(*name_) : nullptr;
  }

 private:
  DirectorySaves& saves_;
  std::shared_ptr<void> kept_;
  RecordOrDescription name_;
  std::optional<Ownership> opened_as_;
};

}  // namespace

std::shared_ptr<DraftTarget> DirectorySaves::target(const RecordOrDescription& name) {
  return std::make_shared<RecordTarget>(*this, name);
}

std::shared_ptr<Draft> DirectorySaves::start_draft(const RecordOrDescription& name,
                                                   const Presentation& presentation, ContentPtr base,
                                                   const FileStat& stat, std::function<void()> on_new_stat) {
  auto draft = std::make_shared<Draft>(drafting_, NameLocks::key_of(writer.path(), name), target(name),
                                       std::move(base), stat, presentation);
  draft->on_new_stat(std::move(on_new_stat));
  drafts.add(name, draft);
  return draft;
}

void DirectorySaves::after_change(const Caller& caller, const Site& site, const Mutation& mutation,
                                  const Applied& applied) {
  reverts.saved({weak_from_this().lock(), &writer}, mutation.id, applied);
  // A pending change is carried out by whoever needs it done.
  if (!mutation.provenance.acknowledged) holdings.changed_by(CallerId::of(caller), site, mutation, applied);
}

void DirectorySaves::notice_changes(const DirectoryChange& change) {
  for (const RecordId& id : change.records) {
    removals.notice_change(id);
    reverts.check(writer, id);
  }
  if (change.doubtful) removals.notice_changes(change.doubtful);
}

void DirectorySaves::sync_saves(const Caller& caller) {
  flusher.flush_saves(caller);
  flusher.report_late_failure();
}

}  // namespace storhfs
