#pragma once

#include "engine/store/workspace.h"

namespace storhfs {

/// Makes a log of a document collection's records. The caller holds lock_engines(). Throws ENOTEMPTY, and
/// changes nothing, if another process has written to the collection or a log could not keep a record whole.
void turn_documents_into_log(const Caller& caller, Workspace& workspace, const std::string& path);

}  // namespace storhfs
