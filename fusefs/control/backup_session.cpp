#include "fusefs/control/backup_session.h"

#include <fmt/format.h>

#include "engine/durable/state_directory.h"
#include "engine/store/snapshot_changes.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/control/omissions.h"
#include "fusefs/vfs/generated_file.h"

namespace storhfs {
namespace {

using AnswerFields = std::vector<std::string>;

/// rsync sets the top directory's times only if the paths start so.
AnswerFields with_paths(AnswerFields fields, const std::vector<std::string>& paths) {
  for (const std::string& path : paths) fields.push_back("./" + path);
  return fields;
}

class BackupSession final : public Handle {
 public:
  BackupSession(const Volume& volume, uid_t user) : volume_(volume), user_(user) {}

  void write(const Caller& caller, std::uint64_t offset, std::string_view request) override {
    const Lock lock(mutex_);
    AnswerFields fields;
    try {
      fields = answer_to(caller, split(request, '/'));
    } catch (const Error& error) {
      fields = {"error", printable(error.what())};
    }
    answer_.clear();
    for (const std::string& field : fields) (answer_ += field) += '\0';
    answer_offset_ = offset + request.size();
  }

  std::string read(std::uint64_t offset, std::uint64_t size) override {
    const Lock lock(mutex_);
    return offset - answer_offset_ < answer_.size() ? answer_.substr(offset - answer_offset_, size) : "";
  }

 private:
  AnswerFields answer_to(const Caller& caller, const std::vector<std::string_view>& words) REQUIRES(mutex_) {
    if (caller.uid() != user_) throw Error(EACCES, "the backup is another user's");
    if (words.size() == 2 && words[0] == "lock") return take_lock(caller, words[1]);
    if (words.size() < 2 || words[1].empty() || words.back().empty() ||
        !volume_.store.workspace().snapshots().has(words[1]))
      throw Error(ENOENT, "there is no such snapshot");
    const std::string name(words[1]);
    if (words.size() == 2 && words[0] == "directories") {
      const auto paths = directories_of_snapshot(caller, volume_.store, name);
      return paths ? with_paths({"ok"}, *paths) : AnswerFields{"unknown"};
    }
    if (words.size() != 3 || words[0] != "renew")
      throw Error(EINVAL, "the daemon does not know this request");
    const CallerWithPatience patient(caller, CallerWithPatience::kEndless);
    volume_.writable().settle(patient);
    const auto changes = renew_snapshot(patient, volume_.store, name, std::string(words[2]));
    volume_.store.log().info(fmt::format("took the snapshot {} in the place of {}", words[2], name));
    if (!changes) return {"unknown"};
    return with_paths({"ok", changes->any_has_an_acl ? "--acls" : "--no-acls"}, changes->paths);
  }

  /// It never waits, since the holder may need this worker to get on.
  AnswerFields take_lock(const Caller& caller, std::string_view name) REQUIRES(mutex_) {
    try {
      const StateDirectory state(volume_.store.tree());
      held_ = state.lock(CallerWithPatience(caller, {}), join_path("backups", StateDirectory::key_for(name)));
      return {"ok", volume_.presentation.name()};
    } catch (const LockBusy&) {
      return {"busy"};
    }
  }

  const Volume& volume_;
  uid_t user_;
  Mutex mutex_;
  LockPtr held_ GUARDED_BY(mutex_);
  std::string answer_ GUARDED_BY(mutex_);
  std::uint64_t answer_offset_ GUARDED_BY(mutex_) = 0;
};

}  // namespace

Attributes BackupSessionFile::attributes() {
  return {identity_.applied_to(made_up_stat(volume_.store.os(), S_IFREG | 0666))};
}

std::unique_ptr<Handle> BackupSessionFile::open(const Caller& caller, int /*flags*/) {
  volume_.store.source().require_access(caller, "", W_OK | X_OK);
  return std::make_unique<BackupSession>(volume_, caller.uid());
}

Entry backup_notes(DirectoryNode& top, const Caller& caller, std::string_view name) {
  Store& snapshot = top.store();
  std::string text = snapshot.has_acls() ? "acls\n" : "";
  for (const std::string& line : omission_lines(caller, snapshot, snapshot.omissions()))
    text += "left-out " + line + '\n';
  auto content = std::make_shared<Content>(made_up_stat(snapshot.os(), S_IFREG | 0444), std::move(text));
  return uncached_entry(top.volume().kernel.nodes,
                        std::make_shared<GeneratedFile>(top.identity().child(name), std::move(content)));
}

}  // namespace storhfs
