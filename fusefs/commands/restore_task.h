#pragma once

#include "engine/bulk/restore/restore_writer.h"
#include "fusefs/commands/task.h"

namespace storhfs {

/// `source` is what pack_source() has sent. The request has the "directory", and for a record or a view
/// "some" and an "id" for each.
std::unique_ptr<Task> make_restore_task(const Caller& caller, const TaskServices& services,
                                        const TaskRequest& request, std::shared_ptr<const File> source);

/// The same for a store that is not mounted.
std::unique_ptr<Task> make_restore_task(Store& store, RestoreWriter::Setting setting,
                                        const TaskRequest& request, std::shared_ptr<const File> source);

}  // namespace storhfs
