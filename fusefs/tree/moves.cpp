#include "fusefs/tree/moves.h"

#include "engine/format/detection.h"
#include "engine/util/path.h"
#include "fusefs/tree/record_file.h"
#include "fusefs/tree/scratch_node.h"

// Nothing here refuses to move a file with EXDEV: mv and rsync would then remove the target.
namespace storhfs {
namespace {

using Kind = Place::Kind;

/// Saves at `to` what `read` returns. If that is refused, the source stays where it is.
void save_at(Context& context, const Caller& caller, const Place& to, FunctionRef<std::string()> read,
             const AttributeChange& attributes, Editor::When when) {
  Editor& editor = to.directory->editor();
  editor.require_write(caller, to.saved_name);
  std::string bytes;
  try {
    bytes = read();
    context.lock_waits.run(caller, to.parent->id(), editor, [&](const Caller& waiter) {
      editor.save(waiter, to.saved_name, bytes, attributes, {when, false});
    });
  } catch (const Error& error) {
    if (error.code() != ESTALE && error.code() != EINTR)
      editor.refuse(to.saved_name, bytes, attributes, error);
    throw;
  }
  to.directory->saves().recreated(to.saved_name);
}

std::string read_within_limit(const Place& to, const Content& content) {
  to.directory->editor().require_size(content.stat().size);
  return content.read_all();
}

/// Returns the bytes.
std::string save_scratch_file(Context& context, const Caller& caller, ScratchNode& source, const Place& to) {
  source.require_readable(
      caller);  // First, since a refusal would keep the bytes where the caller can read them.
  std::string bytes;
  const auto read = [&] {
    const auto content = source.content();
    if (!content) throw Error(EPERM, "only a regular file can become " + to.name);
    return bytes = read_within_limit(to, *content);
  };
  save_at(context, caller, to, read, source.chosen_attributes(), Editor::When::kAsConfigured);
  return bytes;
}

/// Returns the version that it copied.
FileStat copy_saved(Context& context, const Caller& caller, DirectoryNode& directory,
                    const SavedName& saved_name, const Place& to) {
  const ContentPtr content = directory.saves().read(caller, saved_name);
  if (to.kind == Kind::kScratch) {
    const std::string bytes = content->read_all();
    context.scratch.write_copy(to.scratch_path, bytes, content->stat());
    if (!directory.store().is_snapshot()) directory.editor().backed_up(saved_name, bytes);
    scratch_changed(context, to);
    return content->stat();
  }
  const auto read = [&] {
    if (saved_name != to.saved_name)
      throw ContentError(
          {}, "a record cannot be given another name, since its id is inside it; copy it and change the id");
    return read_within_limit(to, *content);
  };
  // The other collection's application must be able to use it, so only the times go along.
  save_at(context, caller, to, read, {.atime = content->stat().atime, .mtime = content->stat().mtime},
          Editor::When::kNow);
  return content->stat();
}

bool is_change_of_state(const Place& from, const Place& to) {
  if (to.kind != Kind::kSaved || !from.saved_name || from.saved_name != to.saved_name) return false;
  const auto source = from.directory->watched().site();
  const auto target = to.directory->watched().site();
  return source && target && !target->state.empty() && source->collection == target->collection;
}

void move_saved(Context& context, const Caller& caller, const Place& from, const Place& to) {
  Editor& editor = from.directory->editor();
  editor.require_write(caller, from.saved_name);
  if (to.kind == Kind::kSaved && from.saved_name == to.saved_name && &editor == &to.directory->editor()) {
    // Between a collection and its views: both names are the one record, which stays.
  } else if (from.saved_name && is_change_of_state(from, to)) {
    const RecordId id = *from.saved_name;
    context.lock_waits.run(caller, to.parent->id(), editor, [&](const Caller& waiter) {
      editor.move_to_state(waiter, id, to.directory->editor());
    });
  } else {
    if (from.saved_name) editor.writer()->require_sound();
    if (to.kind == Kind::kSaved) editor.flush(caller, false);
    const FileStat copied = copy_saved(context, caller, *from.directory, from.saved_name, to);
    if (to.kind == Kind::kSaved && from.saved_name) {
      editor.remove_moved(caller, *from.saved_name, copied);
    } else {
      from.directory->saves().remove(caller, from.saved_name, from.parent->id());
    }
  }
  // The kernel moves the record's node there.
  context.invalidations.drop_entry(to.parent->id(), to.name);
}

void move_scratch(Context& context, const Caller& caller, const Place& from, const Place& to) {
  const auto stat = context.scratch.stat(from.scratch_path);
  if (!stat) throw Error(ENOENT, from.name + " is gone");
  if (to.kind == Kind::kSaved) {
    const auto source = ScratchNode::at(context, from.scratch_path);
    source->become(*to.directory, to.saved_name,
                   Content(*stat, save_scratch_file(context, caller, *source, to)));
    context.scratch.remove(from.scratch_path, false);
  } else if (stat->is_directory() && to.directory != nullptr && !to.name.starts_with('.')) {
    throw Error(EXDEV, "a scratch directory must be copied into the store");
  } else {
    context.scratch.rename(from.scratch_path, to.scratch_path);
    scratch_changed(context, to);
  }
  scratch_changed(context, {.kind = Kind::kScratch, .parent = from.parent, .directory = from.directory});
}

[[noreturn]] void refuse_directory_move(Context& context, const Place& from, const Place& to) {
  const std::string path = join_path(from.directory->watched().path(), from.name);
  if (const auto site = find_site(context.store.root(), path); site && !site->state.empty())
    throw Error(EPERM, path + " is part of a queue");
  // mv would copy a collection and then delete it, with whatever the application wrote in between.
  if (to.kind != Kind::kScratch || !context.store.root().names(path).empty()) {
    throw Error(
        EPERM,
        path + " cannot be renamed through the mount; stop the application and rename it in the store");
  }
  throw Error(EXDEV, "an empty directory is renamed by making another");
}

}  // namespace

void move_entry(Context& context, const Caller& caller, const Place& from, const Place& to) {
  if (from.kind == Kind::kSubdirectory) refuse_directory_move(context, from, to);
  if (from.kind == Kind::kReserved) throw Error(EPERM, from.name + " belongs to the mount");
  if (to.kind == Kind::kReserved || to.kind == Kind::kSubdirectory)
    throw Error(EPERM, "the name " + to.name + " is taken");
  if (from.kind == Kind::kSaved) {
    move_saved(context, caller, from, to);
  } else {
    move_scratch(context, caller, from, to);
  }
}

void link_file(Context& context, const Caller& caller, Node& source, const Place& to) {
  if (to.kind == Kind::kReserved || to.kind == Kind::kSubdirectory)
    throw Error(EPERM, "the name " + to.name + " is taken");
  auto* scratch = dynamic_cast<ScratchNode*>(&source);
  if (auto* saved = dynamic_cast<SavedNode*>(&source)) {
    copy_saved(context, caller, saved->directory(), saved->saved_name(), to);
  } else if (scratch == nullptr) {
    throw Error(EPERM, "this file cannot be linked");
  } else if (to.kind == Kind::kSaved) {
    save_scratch_file(context, caller, *scratch, to);
  } else {
    const auto from = context.scratch.spot(scratch->path());
    const auto target = context.scratch.spot(to.scratch_path);
    from.directory.link(from.name, target.directory, target.name);
    context.invalidations.drop_attributes(scratch->id());
  }
}

}  // namespace storhfs
