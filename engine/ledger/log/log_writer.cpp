#include "engine/ledger/log/log_writer.h"

#include <unistd.h>

#include "engine/durable/staging.h"
#include "engine/format/log_format.h"

namespace storhfs {

std::string LogWriter::lines_to_put(const RecordId& id, std::string_view data, JobRule /*rule*/,
                                    const Stored& /*stored*/) {
  return log_put_line(id, data);
}

std::string LogWriter::lines_to_remove(const RecordId& id) { return log_delete_line(id); }

void LogWriter::create_files(const Ownership& owner) {
  const LedgerFormat& format = ledger().format();
  if (tree().root().stat_of(format.defining_file())) return;
  const LogManifest manifest = LogManifest::of_new_log();
  tree().directory(format.files_directory(), owner);
  tree().file(format.defining_file(), O_RDONLY, owner, manifest.text());
  tree().file(join_path(format.files_directory(), manifest.segments().back().path), O_RDONLY, owner);
}

void LogWriter::create_with(const Ownership& owner, const Ownership& lines_owner, std::string_view lines) {
  const std::string first = LogManifest::of_new_log().segments().back().path;
  tree().directory(ledger().format().files_directory(), owner);
  tree().file(join_path(ledger().format().files_directory(), first), O_RDONLY, lines_owner, lines);
  create_files(owner);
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
  Staging files(tree(), owner, 2);
  files.write_like(in_segments(LogManifest::index_name(active)), summary.sparse_index, segment);
  files.write_like(in_segments(LogManifest::segment_name(number)), "", segment);
  Staging successor(tree(), owner, 1);
  successor.write_like(manifest_file.path(), manifest.rolled(summary, number).text(), manifest_file);
  files.prepare();
  successor.prepare();
  files.install();
  successor.install();
}

void LogWriter::after_cutting(const Ownership& owner, std::span<const Repairs::Cut> cuts) {
  const File manifest_file = tree().root().open_file(ledger().format().defining_file(), O_RDONLY);
  LogManifest manifest = read_log_manifest(manifest_file);
  Staging staging(tree(), owner, 1);
  for (const Repairs::Cut& cut : cuts) {
    const File segment = tree().root().open_file(cut.file, O_RDONLY);
    const SegmentSummary summary = SegmentSummary::of(segment);
    manifest = manifest.restated(std::string(base_name(cut.file)), summary);
    const std::string index = join_path(parent_path(cut.file), LogManifest::index_name(base_name(cut.file)));
    if (tree().root().stat_of(index)) staging.write_like(index, summary.sparse_index, segment);
  }
  staging.write_like(manifest_file.path(), manifest.text(), manifest_file);
  staging.carry_out();
}

}  // namespace storhfs
