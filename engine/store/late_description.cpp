#include "engine/store/late_description.h"

#include <algorithm>

#include "engine/documents/document_writer.h"
#include "engine/durable/collection_lock.h"
#include "engine/durable/collection_users.h"
#include "engine/format/detection.h"
#include "engine/format/log_format.h"
#include "engine/format/queue_format.h"
#include "engine/format/record_data.h"
#include "engine/format/stored_records.h"
#include "engine/ledger/log/log_writer.h"
#include "engine/os/access.h"
#include "engine/os/own_rights.h"
#include "engine/util/path.h"

namespace storhfs {
namespace {

/// In documents that a ledger is taking over. It holds the name of that engine, and is removed last.
std::string successor_note_path(const std::string& documents) {
  return join_path(join_path(documents, layout::kPrivate), "storhfs-heir");
}

/// The parts of the ledger whose directories hold documents.
std::vector<Site> sites_with_documents(const Directory& root, Engine wanted, const std::string& path) {
  std::vector<Site> sites;
  for (const std::string_view state : layout_of(wanted).states)
    sites.push_back({wanted, path, std::string(state)});
  if (sites.empty()) sites.push_back({wanted, path});
  std::erase_if(sites,
                [&](const Site& site) { return !Occupants::of(root, site.path()).own(layout::kData); });
  return sites;
}

/// In id order, with compact data.
void for_each_document(const Directory& root, const std::string& path,
                       FunctionRef<void(const RecordId&, const std::string& data)> use) {
  for (const std::string& record : stored_record_paths(root, DocumentPaths(path))) {
    const auto id = RecordId::from_file_name(base_name(record));
    const ContentPtr content = Content::at(root, record);
    if (!id || !content) throw Error(ENOTEMPTY, "the collection still has " + record);
    try {
      use(*id, compact_record_data(content->read_all(), *id, Dialect::kNew));
    } catch (const ContentError& error) {
      throw Error(ENOTEMPTY, reason_with_file(record, error));
    }
  }
}

std::string lines_for(const Site& site, const RecordId& id, const std::string& data, WallTime now) {
  if (!site.layout().has_jobs()) return log_put_line(id, data);
  const JobEvents events(id, now);
  if (site.state_number() == kPending) return events.enqueue(data);
  if (site.state_number() == kProcessing) return events.enqueue(data) + events.claim();
  if (data != kEmptyData) throw payload_of_done_job();
  return events.complete();
}

void remove_state_directory(const Directory& root, const Site& site) {
  if (site.state.empty() || !root.names(site.path()).empty()) return;
  const Directory queue = root.open_directory(site.collection, O_RDONLY);
  queue.remove_directory(site.state);
  queue.sync();
}

class TakeOver : Pinned {
 public:
  TakeOver(const Caller& caller, Workspace& workspace, Site successor, FunctionRef<void()> once_there)
      : caller_(caller),
        workspace_(workspace),
        successor_(std::move(successor)),
        sites_(sites_with_documents(root(), successor_.engine, successor_.collection)),
        once_there_(once_there) {}

  void run() {
    gather(sites_);
    for (const Site& site : sites_) remove_state_directory(root(), site);
  }

 private:
  [[nodiscard]] const Directory& root() const { return workspace_.root(); }

  /// Each site stays locked while the rest are read and the ledger is made.
  void gather(std::span<const Site> sites) {
    if (sites.empty()) {
      make_ledger();
      return;
    }
    const Site& site = sites.front();
    DocumentWriter(workspace_.tree(), site.path()).give_way(caller_, [&](const Ownership& /*owner*/) {
      require_read_tree(caller_, root(), DocumentPaths(site.path()).data());
      // A writer may have come since the collection was found fresh, perhaps on another machine.
      if (!root().names(join_path(site.path(), layout::kWriters)).empty())
        throw Error(ENOTEMPTY, "another process writes to the collection");
      require_unused(root(), {Engine::kDocuments, site.path()});
      const WallTime now = root().os().wall_time();
      const DocumentPaths paths(site.path());
      keep_as_private_as(site.path());
      keep_as_private_as(paths.data());
      for_each_document(root(), site.path(), [&](const RecordId& id, const std::string& data) {
        keep_as_private_as(paths.record(id));
        lines_ += lines_for(site, id, data, now);
      });
      gather(sites.subspan(1));
    });
  }

  /// All lines go into one file, which nobody may read who could not read each document.
  void keep_as_private_as(const std::string& path) {
    const Ownership own = Ownership::of(root().open_file(path, O_PATH));
    if (!shuts_out_more(own, lines_owner_)) return;
    const bool same_people = own.gid == lines_owner_.gid && own.acl.empty() && lines_owner_.acl.empty();
    lines_owner_.mode &= S_IRWXU | (same_people ? own.mode : 0);
  }

  /// It appears in one step, with all its lines.
  void make_ledger() {
    DurableTree& tree = workspace_.tree();
    const Ownership owner = collection_ownership(root(), successor_.collection);
    for (const Site& site : sites_) {
      tree.file(successor_note_path(site.path()), O_RDONLY, collection_ownership(root(), site.path()),
                layout_of(successor_.engine).name);
    }
    if (successor_.layout().has_jobs()) {
      tree.file(QueueFormat(root(), successor_.collection).defining_file(), O_RDONLY, lines_owner_, lines_);
    } else {
      LogWriter(tree, nullptr, successor_, workspace_.ledgers().of(successor_), {})
          .create_with(owner, lines_owner_, lines_);
    }
    once_there_();
  }

  const Caller& caller_;
  Workspace& workspace_;
  Site successor_;
  std::vector<Site> sites_;
  FunctionRef<void()> once_there_;
  std::string lines_;
  Ownership lines_owner_ = collection_ownership(root(), successor_.collection).for_file();
};

}  // namespace

bool can_take_over_documents(Workspace& workspace, Engine wanted, const std::string& path) {
  const Directory& root = workspace.root();
  const std::vector<Site> sites = sites_with_documents(root, wanted, path);
  const auto awaits = [&](const Site& site) {
    return Occupants::of(root, site.path()).engines == std::vector{Engine::kDocuments} &&
           workspace.fresh_collections().awaits_description(site.path()) &&
           (site.state.empty() || std::ranges::all_of(root.names(site.path()), decides_engine));
  };
  return layout_of(wanted).is_ledger && !sites.empty() && std::ranges::all_of(sites, awaits);
}

void take_over_documents(const Caller& caller, Workspace& workspace, Engine wanted, const std::string& path,
                         FunctionRef<void()> once_there) {
  const std::vector<Site> sites = sites_with_documents(workspace.root(), wanted, path);
  try {
    TakeOver(caller, workspace, {wanted, path}, once_there).run();
  } catch (const Error& failure) {
    try {
      for (const Site& site : sites) recover_take_over(caller, workspace, site.path());
    } catch (const Error&) {
      throw failure;  // The next mount recovers.
    }
    throw;
  }
}

void recover_take_over(const Caller& caller, Workspace& workspace, const std::string& path) {
  const Directory& root = workspace.root();
  if (!root.stat_of(successor_note_path(path))) return;
  const CallerWithLock holder(caller, lock_engines(caller, workspace.tree()));
  const Site documents{Engine::kDocuments, path};
  const LockPtr lock = FileLock::take_existing(holder, root, documents.lock_path());
  const ContentPtr note = Content::at(root, successor_note_path(path));
  if (!note) return;
  const Site successor =
      engine_named(note->read_all()) == Engine::kLog
          ? Site{Engine::kLog, path}
          : Site{Engine::kQueue, std::string(parent_path(path)), std::string(base_name(path))};
  if (std::ranges::count(Occupants::of(root, successor.collection).engines, successor.engine) == 0) {
    if (successor.layout().owns(layout::kSegments))
      root.open_directory(path).remove_tree(std::string(layout::kSegments));
    root.open_directory(path, O_RDONLY).sync();
    root.open_directory(std::string(parent_path(successor_note_path(path))))
        .remove_file(std::string(base_name(successor_note_path(path))));
    return;
  }
  require_unused(root, documents);
  const auto ledger = workspace.ledgers().of(successor);
  for_each_document(root, path, [&](const RecordId& id, const std::string& data) {
    if (!has_bytes(ledger->open(successor.state_number().value_or(0), id), record_line(id, data)))
      throw Error(ENOTEMPTY, "record " + id.text() + " has changed since, so its document stays");
  });
  remove_documents(root, path);
  remove_state_directory(root, successor);
}

}  // namespace storhfs
