#pragma once

#include <optional>
#include <string>

#include "engine/collection/presentation.h"
#include "engine/format/description.h"
#include "engine/format/record_id.h"
#include "engine/history/operation.h"
#include "engine/os/file_stat.h"
#include "engine/os/ownership.h"
#include "fusefs/holds/holder.h"

namespace storhfs {

/// A name at which a write is a save: a record's, or without an id `.collection.json`.
using RecordOrDescription = std::optional<RecordId>;

/// Where bytes come from.
struct Authorship {
  /// The process that wrote them last, which may have ended. Null if that is not known.
  ProcessPtr writer;
  /// For a scratch file: the version that the writer copied or moved there, and has not changed.
  std::optional<FileVersion> copy_of;
};

/// What a writer hands over to be saved.
struct Submission {
  enum class Kind : std::uint8_t {
    kNewFile,  ///< The bytes owe nothing to the stored record.
    kEdit,     ///< The writer opened the stored record.
    kMove,     ///< The bytes are another collection's record, which is removed once they are durable.
  };

  std::string_view bytes;
  AttributeChange attributes;
  Kind kind = Kind::kNewFile;
  /// Set if the writer has only appended, from this offset on. Those bytes go after whatever is there now.
  std::optional<std::size_t> appended_from;
  /// For a refusal: whose the document was when the writer opened it.
  std::optional<Ownership> opened_as;
  /// Who wrote the bytes last, or renames them.
  CallerId submitter;
  Authorship authorship;
  /// Whether they are a file that is renamed or linked onto the name.
  bool is_renamed = false;
  /// Whether they are to be saved only if the name is free.
  bool is_exclusive = false;
  /// Its file was made with O_EXCL, if only over a removal that was still delayed.
  bool is_made_anew = false;
  /// The version that the writer read through the descriptor through which it writes.
  ContentPtr read;
  /// The version that a writer opened and changed in place. It counts for one who has read none.
  ContentPtr opened;
  /// For a move: the collection that loses the record.
  std::optional<std::string> moved_from;
  /// What the bytes are a text of.
  Presentation presentation;
  /// Set if an earlier flush of the file has saved the start of this text: that save's operation.
  OperationPtr continues;
};

/// What a save left under the name.
struct Saved {
  FileStat stat;
  /// Set if the writer's appended bytes went after another version than the one that was opened.
  std::optional<std::string> bytes;
  OperationPtr operation;
};

/// The bytes that an append leaves in a file that now holds `current`. Empty if they are the submitted bytes.
inline std::optional<std::string> appended_to(std::string current, const Submission& submission) {
  if (!submission.appended_from) return std::nullopt;
  current += submission.bytes.substr(*submission.appended_from);
  return current == submission.bytes ? std::nullopt : std::optional(std::move(current));
}

}  // namespace storhfs
