#include "engine/log/log_writer.h"

#include <unistd.h>
#include "engine/log/log_format.h"
#include "engine/write/staging.h"

namespace storhfs {

std::string LogWriter::lines_for(const Mutation& mutation, const std::optional<std::string>& data,
                                 const Stored& /*stored*/) {
  return data ? log_put_line(mutation.id, *data) : log_delete_line(mutation.id);
}

void LogWriter::create_files(const Ownership& owner) {
  const LedgerFormat& format = ledger().format();
  if (tree().root().stat_of(format.defining_file())) return;
  const LogManifest manifest = LogManifest::of_new_log();
  tree().directory(format.files_directory(), owner);
  tree().file(format.defining_file(), O_RDONLY, owner, manifest.text());
  tree().file(join_path(format.files_directory(), manifest.segments().back().path), O_RDONLY, owner);
}

void LogWriter::start_new_file(const Ownership& owner) {
  const Directory& root = tree().root();
  const auto in_segments = [&](const std::string& name) {
    return join_path(ledger().format().files_directory(), name);
  };
  const File manifest_file = root.open_file(ledger().format().defining_file(), O_RDONLY);
  const LogManifest manifest = read_log_manifest(manifest_file);
  const std::string& active = manifest.segments().back().path;
  const File segment = root.open_file(in_segments(active), O_RDONLY);
  const SegmentSummary summary = SegmentSummary::of(segment);
  std::int64_t number = manifest.next_number();
  while (root.stat_of(in_segments(LogManifest::segment_name(number)))) ++number;

  // Records show the owner and mode of their segment, and must keep them when they are saved again.
  const auto like = [](const File& model) {
    return [&model](const File& file) {
      file.set_acl(model.acl());
      Ownership::of(model.stat()).give_to(file, R_OK | W_OK);
    };
  };
  Staging files(tree(), owner, 2);
  files.write(in_segments(LogManifest::index_name(active)), summary.sparse_index, like(segment));
  files.write(in_segments(LogManifest::segment_name(number)), "", like(segment));
  Staging successor(tree(), owner, 1);
  successor.write(manifest_file.path(), manifest.rolled(summary, number).text(), like(manifest_file));
  files.prepare();
  successor.prepare();
  files.install();
  successor.install();
}

}  // namespace storhfs
