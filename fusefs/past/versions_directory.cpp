#include "fusefs/past/versions_directory.h"

#include <unordered_set>

#include "fusefs/tree/limits.h"
#include "fusefs/vfs/generated_file.h"

namespace storhfs {

void LastVersions::with(const Caller& caller, DirectoryNode& directory, const RecordId& id,
                        FunctionRef<bool(RecordVersions&)> use) {
  Question question{caller.thread(), caller.uid(), directory.backing_path(), id};
  const Os& os = directory.store().os();
  Lock lock(mutex_);
  auto versions = question == question_ && os.now() < expires_ ? std::move(versions_) : nullptr;
  Instant expires = expires_;
  lock.unlock();
  if (!versions || !use(*versions)) {
    versions = std::make_unique<RecordVersions>(caller, directory.volume(), directory.backing_path(), id);
    expires = os.now() + tree_limits::kUnwatchedTtl;
    use(*versions);
  }
  lock.lock();
  question_ = std::move(question);
  expires_ = expires;
  versions_ = std::move(versions);
}

void LastVersions::forget() {
  const Lock lock(mutex_);
  versions_.reset();
}

/// `.versions/ID/`.
class VersionsDirectory::OfRecord final : public PastDirectory {
 public:
  OfRecord(const VersionsDirectory& parent, const RecordId& id, std::string_view name)
      : PastDirectory(parent.directory().shared(), parent.identity(), parent.identity().child(name)),
        last_(parent.last_),
        id_(id) {}

  std::optional<Entry> lookup(const Caller& caller, std::string_view name) override {
    ContentPtr content;
    last_.with(caller, directory(), id_, [&](RecordVersions& versions) {
      content = versions.open(caller, name);
      return content != nullptr;
    });
    return content ? std::optional(file_entry(name, content)) : std::nullopt;
  }

  std::unique_ptr<Handle> open_directory(const Caller& caller, Lister /*lister*/) override {
    flush_saves(caller);
    last_.forget();
    std::vector<std::string> names;
    last_.with(caller, directory(), id_, [&](const RecordVersions& versions) {
      names = versions.names();
      return true;
    });
    return listing_of(names, S_IFREG);
  }

 private:
  LastVersions& last_;
  RecordId id_;
};

std::optional<Entry> VersionsDirectory::lookup(const Caller& caller, std::string_view name) {
  const auto id = name.ends_with(RecordId::kSuffix) ? RecordId::from_file_name(name) : RecordId::parse(name);
  if (!id) return std::nullopt;
  // A record that is there has a directory, even if that is empty.
  bool exists = directory().names().exists(*id);
  if (!exists) {
    last_.with(caller, directory(), *id,
               [&](const RecordVersions& versions) { return exists = !versions.names().empty(); });
  }
  if (!exists) return std::nullopt;
  return uncached_entry(directory().volume().kernel.nodes, children_.find_or_make(name, [&] {
    return std::make_shared<OfRecord>(*this, *id, name);
  }));
}

std::unique_ptr<Handle> VersionsDirectory::open_directory(const Caller& caller, Lister /*lister*/) {
  directory().collection_to_list(caller);
  flush_saves(caller);
  const std::string collection = directory().backing_path();
  VisibleHistory history =
      history_in(directory().volume(),
                 HistoryScope::of_directory(directory().store().root(), directory().watched().path()));
  HistoryCursor cursor(history.reader(), [&](const EntryHead& head, const std::string& of) {
    return !is_undo_marker(head.kind) && head.kind != ChangeKind::kDescribe && of == collection;
  });
  std::unordered_set<std::uint64_t> listed;
  std::vector<std::string> names;
  for (; const auto found = cursor.peek(); cursor.advance()) {
    caller.stop_if_interrupted();
    const auto entry = listed.contains(found->head().record) ? std::nullopt : history.load(caller, *found);
    if (!entry || !entry->id) continue;
    listed.insert(found->head().record);
    names.push_back(entry->id->text());
  }
  return listing_of(names, S_IFDIR);
}

}  // namespace storhfs
