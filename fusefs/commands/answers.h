#pragma once

#include <memory>

#include "fusefs/commands/task.h"

namespace storhfs {

// Tasks of one step, for commands that do the rest of their work themselves. Each answers with names and
// values.

/// Writes what is pending. Answers with the "root" on disk and the "directory" in it, which may be "missing"
/// or in a "snapshot". For a record or a view there is "some", and an "id" for each. "removed" is the path of
/// each record whose removal is still pending.
std::unique_ptr<Task> make_locate_task(const Caller& caller, const TaskServices& services,
                                       const TaskRequest& request);

/// A "record" for each record under the paths: its file, from the top of the mount.
std::unique_ptr<Task> make_list_task(const Caller& caller, const TaskServices& services,
                                     const TaskRequest& request);

/// For the refusal of this "name": its "reason", and the bytes of its RefusedEdit as "edit". A job has the
/// path at which it is now, unless it is "done".
std::unique_ptr<Task> make_refusal_task(const Caller& caller, const TaskServices& services,
                                        const TaskRequest& request);

/// Saves the indented "text" as the record at "path". The "base" is the version that it was made from;
/// without one the record must be new. Answers with a "refusal", and perhaps its "line" and "column"; or with
/// a "warning"; or with nothing. With "done", a job that is done is to run again. A success drops the refusal
/// that it "mends".
std::unique_ptr<Task> make_save_task(const Caller& caller, const TaskServices& services,
                                     const TaskRequest& request);

}  // namespace storhfs
