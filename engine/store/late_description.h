#pragma once

#include "engine/store/workspace.h"

namespace storhfs {

// A tool that copies a tree may write a log's records, or a queue's jobs, before their description. They are
// documents until it comes.

/// Whether a `wanted` collection at `path` would take the place of documents, all of which await a
/// description.
bool can_take_over_documents(Workspace& workspace, Engine wanted, const std::string& path);

/// Makes that log or queue, with the documents' records. The caller holds lock_engines(). `once_there` runs
/// before the documents are removed. Throws ENOTEMPTY, and changes nothing, if a record could not be kept
/// whole.
void take_over_documents(const Caller& caller, Workspace& workspace, Engine wanted, const std::string& path,
                         FunctionRef<void()> once_there);

/// Finishes or takes back what a crash has left of that, for the documents at `path`.
void recover_take_over(const Caller& caller, Workspace& workspace, const std::string& path);

}  // namespace storhfs
