#include "engine/documents/document_writer.h"

#include <algorithm>

#include "engine/documents/document_upkeep.h"
#include "engine/documents/index/index_install.h"
#include "engine/documents/index/index_manifest.h"
#include "engine/durable/collection_users.h"
#include "engine/os/access.h"

namespace storhfs {
namespace {

/// The first thing under `directory` that is no directory and no temporary file.
std::optional<std::string> first_kept_file(const Directory& root, const std::string& directory) {
  for (const std::string& name : root.names(directory)) {
    const std::string path = join_path(directory, name);
    if (is_temporary_name(name) || (name.starts_with('.') && name.ends_with(".tmp"))) continue;
    auto found = root.find_directory(path) ? first_kept_file(root, path) : path;
    if (found) return found;
  }
  return std::nullopt;
}

}  // namespace

DocumentWriter::DocumentWriter(DurableTree& tree, const std::string& path, History* history)
    : CollectionWriter(tree, history, {Engine::kDocuments, path}),
      paths_(path),
      indexes_(tree.root(), paths_),
      lock_(tree, site()) {}

std::string DocumentWriter::backing_path(const std::optional<RecordId>& id) const {
  return id ? paths_.record(*id) : paths_.manifest();
}

std::optional<FileStat> DocumentWriter::stat(const std::optional<RecordId>& id) {
  const auto found = tree().root().stat_of(backing_path(id));
  return found && found->is_regular() ? found : std::nullopt;
}

ContentPtr DocumentWriter::read(const RecordId& id) { return Content::at(tree().root(), paths_.record(id)); }

std::optional<RecordImage> DocumentWriter::image(const RecordId& id) {
  auto file = tree().root().find_file(paths_.record(id));
  return document_image(file ? Content::holding(std::move(*file)) : nullptr);
}

void DocumentWriter::require_write(const Caller& caller, const std::optional<RecordId>& id) {
  require_replace(caller, tree().root(), backing_path(id));
}

void DocumentWriter::require_change(const Caller& caller, const std::optional<RecordId>& id,
                                    const AttributeChange& change) {
  try {
    storhfs::require_change(caller, tree().root(), backing_path(id), change);
  } catch (const Error&) {
    // Whoever may put a copy in its place could give that any mode. A file that they have just made is the
    // application's.
    if (!may_access(caller, tree().root(), backing_path(id), R_OK)) throw;
    require_write(caller, id);
  }
}

void DocumentWriter::require_read(const Caller& caller, const std::optional<RecordId>& id) {
  require_access(caller, tree().root(), id ? paths_.record(*id) : paths_.data(), id ? R_OK : X_OK);
}

void DocumentWriter::locked(const Caller& caller, FunctionRef<void(const LockedDocuments&)> work) {
  lock_.with_journal(caller, [&](const Ownership& owner, const Journal& journal) {
    const LockedDocuments documents{caller, tree(), paths_, owner, journal};
    if (const auto& intent = journal.unfinished()) heal_indexes(documents, IndexIntent::parse(*intent));
    work(documents);
  });
}

std::uint64_t DocumentWriter::room_to_remove(const RecordId& id) {
  const IndexDefinitions definitions = read_index_manifest(tree().root(), paths_);
  const ContentPtr record = definitions.empty() ? nullptr : read(id);
  if (!record) return 0;
  std::uint64_t bytes = 0;
  try {
    const Fields fields = parse_record(record->read_all(), id, Dialect::kStored, definitions);
    for (const auto& [path, list] : IndexEntries::of(fields, definitions).lists)
      bytes += tree().root().stat_of(join_path(paths_.entries(), path)).value_or(FileStat()).size;
  } catch (const ContentError&) {
    return UINT32_MAX;  // It may be in any of the lists.
  }
  return bytes;
}

std::vector<UniqueClaim> DocumentWriter::check(const RecordId& id, std::string_view bytes) {
  const IndexDefinitions definitions = read_index_manifest(tree().root(), paths_);
  return unique_claims(indexes_, definitions, id, bytes, parse_record(bytes, id, Dialect::kNew, definitions),
                       {});
}

std::optional<std::string> DocumentWriter::stored_form(const RecordId& id, std::string_view bytes,
                                                       Dialect dialect) const {
  parse_record(bytes, id, dialect, {});
  return std::nullopt;
}

void DocumentWriter::transact(const Caller& caller, std::size_t size, Transaction* ahead,
                              FunctionRef<void(Transaction&)> work) {
  locked(caller, [&](const LockedDocuments& documents) {
    DocumentTransaction transaction(tree(), indexes_, former_, documents.owner, size, &documents);
    if (auto* prestaged = dynamic_cast<DocumentTransaction*>(ahead)) transaction.follow(*prestaged);
    work(transaction);
  });
}

std::unique_ptr<Transaction> DocumentWriter::begin_ahead(const Caller& caller, std::size_t size) {
  // The journal tells the next mount to look for the files that a crash would leave.
  if (!Journal::exists(tree().root(), paths_.collection())) locked(caller, [](const LockedDocuments&) {});
  return std::make_unique<DocumentTransaction>(
      tree(), indexes_, former_, collection_ownership(tree().root(), paths_.collection()), size, nullptr);
}

void DocumentWriter::set_attributes(const Caller& caller, const std::optional<RecordId>& id,
                                    const AttributeChange& change) {
  AttributeChange safe = change;
  safe.backdates = id && former_.must_backdate(*id, change.mtime);
  const std::string path = backing_path(id);
  const auto file = tree().root().find_file(path, O_PATH);
  const FileStat stat = file ? file->stat() : FileStat();
  if (!file || !stat.is_regular()) {
    if (id) throw Error(ENOENT, path + " is gone");
  } else if (stat.links <= 1 || change.changing(stat).empty()) {
    file->apply(safe.changing(stat));
  } else {
    locked(caller, [&](const LockedDocuments& documents) {
      Staging staging(tree(), documents.owner, 1);
      staging.change_attributes(tree().root().open_file(path, O_RDONLY), safe);
      staging.carry_out();
    });
  }
}

Restart DocumentWriter::describe(const Caller& caller, const Description& description) {
  Restart restart = Restart::kNeedless;
  locked(caller, [&](const LockedDocuments& documents) {
    auto image = IndexImage::of_new_indexes(caller, tree().root(), paths_, description.indexes);
    if (!image) return;
    install_indexes(documents, std::move(*image), IndexManifest::kReplaced);
    restart = Restart::kNeeded;  // storh reads the definitions once.
  });
  return restart;
}

Reindexed DocumentWriter::reindex(const Caller& caller) {
  Reindexed done;
  // Not locked(): a rebuild must work even where healing cannot, and makes it needless.
  lock_.with_journal(caller, [&](const Ownership& owner, const Journal& journal) {
    IndexImage image =
        IndexImage::of(caller, tree().root(), paths_, read_index_manifest(tree().root(), paths_));
    image.require_complete();

    done = {image.definitions.size(), image.records};
    done.restart =
        install_indexes({caller, tree(), paths_, owner, journal}, std::move(image), IndexManifest::kKept);
  });
  return done;
}

Repairs DocumentWriter::repair(const Caller& caller) {
  Repairs done;
  lock_.with_journal(caller, [&](const Ownership& owner, const Journal& journal) {
    done = repair_documents({caller, tree(), paths_, owner, journal});
  });
  return done;
}

void DocumentWriter::dissolve(const Caller& caller) {
  give_way(caller, [&](const Ownership& /*owner*/) {
    for (const std::string& directory :
         {paths_.data(), join_path(paths_.collection(), layout::kQuarantine)}) {
      if (const auto kept = first_kept_file(tree().root(), directory))
        throw Error(ENOTEMPTY, "the collection still has " + *kept);
    }
    require_unused(tree().root(), site());
  });
}

void DocumentWriter::give_way(const Caller& caller, FunctionRef<void(const Ownership&)> successor) {
  lock_.without_journal(caller, [&](const Ownership& owner) {
    for (const std::string& own : {paths_.data(), paths_.private_directory()})
      require_remove_tree(caller, tree().root(), own);
    successor(owner);
    remove_documents(tree().root(), paths_.collection());
    lock_.discard_journal();
  });
}

void DocumentWriter::recover(const Caller& caller) {
  locked(caller, [&](const LockedDocuments& /*documents*/) {
    sweep_temporary_files(tree().root(), paths_.data());
    sweep_temporary_files(tree().root(), paths_.private_directory());
    lock_.discard_journal();
  });
}

void remove_documents(const Directory& root, const std::string& path) {
  const Directory collection = root.open_directory(path, O_RDONLY);
  collection.remove_tree(std::string(layout::kData));
  collection.sync();
  // In one step, so that a crash cannot leave indexes without their manifest.
  const std::string retired = temporary_name();
  collection.rename(std::string(layout::kPrivate), collection, retired);
  collection.remove_tree(retired);
  collection.sync();
}

}  // namespace storhfs
