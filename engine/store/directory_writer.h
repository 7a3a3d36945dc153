#pragma once

#include "engine/collection/collection_writer.h"
#include "engine/store/workspace.h"
#include "engine/util/mutex.h"

#include <functional>

namespace storhfs {

/// Hears of a directory's commits.
class CommitObserver : Pinned {
 public:
  CommitObserver() = default;
  virtual ~CommitObserver() = default;

  /// The record may change from now on.
  virtual void before_change(const RecordId& id) = 0;
  virtual void after_change(const Caller& caller, const Site& site, const Mutation& mutation,
                            const Applied& applied) = 0;
  /// The directory at `path` is about to leave the disk, and to become a state of a queue.
  virtual void before_becoming_state(const std::string& path) = 0;
};

/// Writes to whichever collection a directory holds at the moment. The first record makes a plain directory a
/// document collection. Thread-safe.
class DirectoryWriter : Pinned {
 public:
  /// `on_new_engine` lets readers turn to a log or a queue before the documents that it has taken over are
  /// gone.
  DirectoryWriter(Workspace& workspace, std::string path, const WriterOptions& options,
                  std::function<void()> on_new_engine = {}, CommitObserver* observer = nullptr)
      : workspace_(workspace),
        path_(std::move(path)),
        options_(options),
        on_new_engine_(std::move(on_new_engine)),
        observer_(observer) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Directory& root() const { return workspace_.root(); }
  [[nodiscard]] std::optional<RecordImage> stored_description() const {
    return stored_image(workspace_, path_, std::nullopt);
  }
  [[nodiscard]] History& history() const { return workspace_.history(); }
  /// For a change that is made now and committed later.
  [[nodiscard]] Provenance acknowledge(OperationPtr operation) const {
    return {.operation = std::move(operation), .acknowledged = workspace_.history().next_time()};
  }
  /// For the engine that the directory has now.
  [[nodiscard]] std::shared_ptr<CollectionWriter> current();
  /// The same, but null while the directory is no collection yet.
  [[nodiscard]] std::shared_ptr<CollectionWriter> find_current();

  /// Without a look at the disk: what the directory was at the last call. Empty before the first.
  [[nodiscard]] std::shared_ptr<CollectionWriter> last_writer();
  [[nodiscard]] std::optional<Site> last_site() {
    const auto writer = last_writer();
    return writer ? std::optional(writer->site()) : std::nullopt;
  }

  // As CollectionWriter's, but they start again if the engine changes under them.
  [[nodiscard]] LockPtr lock(const Caller& caller);
  [[nodiscard]] std::vector<Outcome> commit(const Caller& caller, std::span<const Mutation> mutations,
                                            AfterRefusal after_refusal = AfterRefusal::kGoOn,
                                            Transaction* ahead = nullptr);
  [[nodiscard]] Outcome commit(const Caller& caller, const Mutation& mutation) {
    return commit(caller, std::span(&mutation, 1)).front();
  }

  /// Makes the directory what `description` says. Another engine takes over only from an empty collection, or
  /// from documents that await their description.
  void describe(const Caller& caller, const Description& description, const AttributeChange& attributes,
                const Provenance& provenance = {});
  /// Without an id, those of the description.
  void set_attributes(const Caller& caller, const std::optional<RecordId>& id, const AttributeChange& change);
  /// Runs `change`, which gives the directory another owner or mode. A fresh collection's hidden files
  /// follow, since cp, tar and restic keep a directory private until they have filled it.
  void change_directory_rights(const Caller& caller, FunctionRef<void()> change);
  /// Turns an empty collection into a plain directory.
  void dissolve(const Caller& caller, const Provenance& provenance = {});

 private:
  enum class States : std::uint8_t { kEmpty, kMayHaveDocuments };

  std::shared_ptr<CollectionWriter> writer_for(const Site& site);
  void begin_collection(const Caller& caller);
  void with_current(const Caller& caller, FunctionRef<void(CollectionWriter&)> work);
  void require_free_names(const EngineLayout& wanted, States states) const;
  void make_way_for(const Caller& caller, Engine wanted);
  void dissolve_unrecorded(const Caller& caller);
  // See last_rights.h.
  void keep_rights_of_documents(const CollectionWriter& writer, std::span<const Mutation> mutations,
                                FunctionRef<bool(std::size_t number)> is_chosen);
  void keep_rights_of_collection();
  /// Records that `change` gives the directory this description, or none.
  void record_description(const std::optional<Description>& after, const Provenance& provenance,
                          FunctionRef<void()> change);
  void report_unrecorded(const std::string& name, const std::string& backing_path, const std::string& reason);

  Workspace& workspace_;
  std::string path_;
  WriterOptions options_;
  std::function<void()> on_new_engine_;
  CommitObserver* observer_;
  Mutex mutex_;
  std::shared_ptr<CollectionWriter> writer_ GUARDED_BY(mutex_);
};

}  // namespace storhfs
