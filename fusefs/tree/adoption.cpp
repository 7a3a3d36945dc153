#include "fusefs/tree/adoption.h"

#include "engine/durable/collection_lock.h"
#include "engine/format/detection.h"
#include "engine/json/json_error.h"
#include "engine/util/path.h"
#include "engine/util/text.h"
#include "fusefs/save/saves.h"
#include "fusefs/tree/directory_moves.h"
#include "fusefs/tree/directory_node.h"
#include "fusefs/tree/limits.h"
#include "fusefs/tree/scratch_directory_node.h"
#include "fusefs/tree/scratch_file_node.h"
#include "fusefs/tree/subdirectories.h"

namespace storhfs {
namespace {

std::shared_ptr<DirectoryNode> node_of_directory(const Volume& volume, const std::string& path) {
  auto directory = std::static_pointer_cast<DirectoryNode>(
      std::get<std::shared_ptr<Node>>(volume.kernel.nodes.find(NodeId::kRoot)));
  for (const std::string_view name : split(path, '/')) directory = directory->subdirectory(name);
  return directory;
}

bool is_description(const ContentPtr& content) {
  if (!content || content->stat().size > tree_limits::kLargestDescription) return false;
  try {
    Description::parse(content->read_all());
    return true;
  } catch (const ContentError&) {
    return false;
  }
}

/// For a scratch directory whose name starts with a dot, and which is to be in the store's directory
/// `parent`.
bool is_collection_to_be(const Volume& volume, const std::string& path, const std::string& parent) {
  const Directory& root = volume.store.root();
  const std::string description = join_path(path, kDescriptionName);
  const auto parent_site = find_site(root, parent);
  return volume.writable().scratch().stat(description).value_or(FileStat()).is_regular() &&
         (!parent_site || parent_site->state.empty()) &&
         why_name_is_hidden(Occupants::of(root, parent), base_name(path)).empty() &&
         is_description(Content::at(root, description));
}

/// Moves a scratch directory's files into the store, while the gate is closed.
class Adoption : Pinned {
 public:
  Adoption(const Volume& volume, const Caller& caller)
      : volume_(volume), caller_(caller, CallerWithPatience::kEndless) {}

  /// Throws the first refusal of a record, once the rest is in. After any other failure the rest stays
  /// scratch: see uncover_hidden_scratch().
  void run(const std::string& from, const std::string& to) {
    require_rights(from, to, ownership_above(to));
    move_directory(from, to);
    if (refusal_) throw Error(*refusal_);
  }

 private:
  [[nodiscard]] ScratchSpace& scratch() const { return volume_.writable().scratch(); }

  [[nodiscard]] Ownership ownership_above(const std::string& path) const {
    return collection_ownership(volume_.store.root(), std::string(parent_path(path)));
  }

  [[nodiscard]] bool is_directory_to_be(const std::string& from, const std::string& to,
                                        const Listing::Name& name) const {
    return name.type == S_IFDIR &&
           (!name.text.starts_with('.') || is_collection_to_be(volume_, join_path(from, name.text), to));
  }

  /// For all of it, before anything has moved.
  void require_rights(const std::string& from, const std::string& to, const Ownership& parent) const {
    const Ownership owner = successors_ownership(caller_, ScratchEntry(volume_, from), parent, to);
    for (const Listing::Name& name : scratch().list(from)) {
      const std::string path = join_path(from, name.text);
      if (is_directory_to_be(from, to, name)) {
        require_rights(path, join_path(to, name.text), owner);
      } else if (name.type == S_IFREG && RecordId::from_file_name(name.text)) {
        ScratchEntry(volume_, path).require_readable(caller_);
      }
    }
  }

  /// The mount shows a dotted directory only once it is a collection. So what makes it one goes first, and a
  /// failure hides as little as can be. No schema refuses a record only because the description came before
  /// it.
  [[nodiscard]] std::vector<Listing::Name> names_in_moving_order(const std::string& from) const {
    enum class Turn : std::uint8_t { kRecords, kStates, kDescription, kEndingInTilde, kOthers };
    const auto turn_of = [](const Listing::Name& name) {
      if (name.text == kDescriptionName) return Turn::kDescription;
      if (name.type == S_IFREG && RecordId::from_file_name(name.text)) return Turn::kRecords;
      if (name.text.ends_with('~')) return Turn::kEndingInTilde;  // Before another file can get that name.
      return name.type == S_IFDIR && may_be_state(name.text) ? Turn::kStates : Turn::kOthers;
    };
    std::vector<Listing::Name> names = scratch().list(from);
    std::ranges::sort(names, {}, [&](const Listing::Name& name) {
      return std::pair<Turn, std::string_view>(turn_of(name), name.text);
    });
    return names;
  }

  void move_directory(const std::string& from, const std::string& to) {
    const ScratchEntry source(volume_, from);
    if (!volume_.store.root().find_directory(to))
      make_store_directory(caller_, volume_.store, to,
                           successors_ownership(caller_, source, ownership_above(to), to));
    volume_.store.workspace().fresh_collections().made_directory(to);
    const auto directory = node_of_directory(volume_, to);
    const AttributeChange chosen = source.chosen();
    // First too, so that its files are never open to more users, even if the move fails halfway.
    if (AttributeChange rights = chosen.without_times(); !rights.empty()) {
      if (rights.mode) *rights.mode |= S_IRWXU;
      directory->set_attributes(caller_, rights, std::nullopt);
    }
    for (const Listing::Name& name : names_in_moving_order(from)) {
      const std::string path = join_path(from, name.text);
      const Place place = directory->place_of(name.text);
      if (place.kind == Place::Kind::kScratch && is_directory_to_be(from, to, name)) {
        move_directory(path, join_path(to, name.text));
      } else if (name.type == S_IFREG && place.kind == Place::Kind::kRecordFile) {
        save(ScratchEntry(volume_, path), place);
      } else {
        const std::string suffix = place.kind == Place::Kind::kScratch ? "" : "~";
        scratch().rename_to_free(path, join_path(ScratchSpace::top_of(to), name.text + suffix));
      }
    }
    volume_.store.watcher().catch_up();
    if (!chosen.empty()) directory->set_attributes(caller_, chosen, std::nullopt);
    const auto old_node = source.node<ScratchDirectoryNode>();
    old_node->become(directory);
    // The kernel has no entry to drop, since it keeps no scratch name.
    follow_rename(volume_, *old_node, directory, NodeId::kNone, {});
    scratch().remove(from, true);
  }

  void save(const ScratchEntry& file, const Place& place) {
    file.require_readable(caller_);
    DirectorySaves& saves = place.directory->saves();
    saves.pipeline.require_write(caller_, place.record);
    const ContentPtr content = file.content();
    if (!content) return;
    saves.pipeline.require_size(content->stat().size);
    const std::string path = file.path();
    const std::string bytes = content->read_all();
    Submission submission{bytes, file.chosen()};
    submission.submitter = CallerId::of(caller_);
    submission.presentation = place.presentation;
    const auto node = file.node<ScratchFileNode>();
    try {
      const NameLocks::Held held = saves.lock_name(place.record);
      node->become(place, content, saves.pipeline.save(caller_, place.record, submission).stat);
    } catch (const ContentError& error) {
      if (error.unfinished() && node->is_open()) {
        node->become_unsaved(caller_, place, *content);
      } else {
        saves.pipeline.refuse(place.record, submission, error);
        if (!refusal_) refusal_.emplace(error);
      }
    } catch (const Error& error) {
      saves.pipeline.refuse(place.record, submission, error);
      throw;
    }
    scratch().remove(path, false);
  }

  const Volume& volume_;
  CallerWithPatience caller_;
  std::optional<Error> refusal_;
};

}  // namespace

void adopt_directory(const Volume& volume, const Caller& caller, const std::string& from,
                     const std::string& to) {
  const auto closed = volume.writable().scratch().gate().close();
  if (!volume.writable().scratch().stat(from)) throw Error(ENOENT, std::string(base_name(from)) + " is gone");
  Adoption(volume, caller).run(from, to);
}

void adopt_dotted_collection(const Volume& volume, const Caller& caller, const std::string& written) {
  ScratchSpace& scratch = volume.writable().scratch();
  const std::string top(base_name(written) == kDescriptionName ? parent_path(written) : written);
  if (!base_name(top).starts_with('.') || !scratch.stat(top).value_or(FileStat()).is_directory()) return;
  const auto closed = scratch.gate().close();
  // It may have moved into the store while we waited, with a directory above it.
  if (!scratch.stat(top)) return;
  const std::string parent = scratch.directory_of(top);
  if (parent_path(top) == ScratchSpace::top_of(parent) && is_collection_to_be(volume, top, parent))
    Adoption(volume, caller).run(top, join_path(parent, base_name(top)));
}

}  // namespace storhfs
