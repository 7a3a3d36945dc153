#include "engine/store/late_description.h"

#include "engine/documents/document_writer.h"
#include "engine/format/log_format.h"
#include "engine/format/record_data.h"
#include "engine/format/stored_records.h"
#include "engine/ledger/log/log_writer.h"

#include <fmt/format.h>
#include <unistd.h>
#include "engine/durable/collection_users.h"
#include "engine/os/access.h"

namespace storhfs {
namespace {

void require_no_other_writer(const Directory& root, const std::string& path) {
  if (!root.names(join_path(path, layout::kWriters)).empty())
    throw Error(ENOTEMPTY, "another process writes to the collection");
}

std::string log_lines_of(const Directory& root, const DocumentPaths& paths) {
  std::string lines;
  for (const std::string& record : stored_record_paths(root, paths)) {
    const auto id = RecordId::from_file_name(base_name(record));
    const ContentPtr content = Content::at(root, record);
    if (!id || !content) throw Error(ENOTEMPTY, "the collection still has " + record);
    try {
      lines += log_put_line(*id, compact_record_data(content->read_all(), *id, Dialect::kNew));
    } catch (const ContentError& error) {
      throw Error(ENOTEMPTY, reason_with_file(record, error));
    }
  }
  return lines;
}

}  // namespace

void turn_documents_into_log(const Caller& caller, Workspace& workspace, const std::string& path) {
  const Directory& root = workspace.root();
  const Site log{Engine::kLog, path};
  DocumentWriter(workspace.tree(), path).give_way(caller, [&](const Ownership& owner) {
    require_read_tree(caller, root, DocumentPaths(path).data());
    require_no_other_writer(root, path);
    require_unused(root, {Engine::kDocuments, path});
    LogWriter(workspace.tree(), nullptr, log, workspace.ledgers().of(log), {})
        .create_with(owner, log_lines_of(root, DocumentPaths(path)));
  });
}

}  // namespace storhfs
