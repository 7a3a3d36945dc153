#pragma once

#include "engine/format/envelope.h"
#include "engine/format/ledger_format.h"
#include "engine/format/log_manifest.h"
#include "engine/os/file_pin.h"
#include "engine/util/mutex.h"

namespace storhfs {

/// As Envelope::parse(), but like storh it takes the data of a line in storh's own form on trust.
std::optional<Envelope> parse_log_line(std::string_view json);

// Framed. `data` is compact.
std::string log_put_line(const RecordId& id, std::string_view data);
std::string log_delete_line(const RecordId& id);

class LogFormat final : public LedgerFormat {
 public:
  LogFormat(const Directory& root, std::string path) : root_(root), path_(std::move(path)) {}

  [[nodiscard]] std::string defining_file() const override;
  [[nodiscard]] std::string files_directory() const override;
  LedgerFiles files() override;
  [[nodiscard]] std::optional<LineEffect> parse(std::string_view json) const override;
  [[nodiscard]] bool reads_unended_line() const override { return true; }

 private:
  const Directory& root_;
  std::string path_;

  Mutex mutex_;
  std::optional<FilePin> manifest_ GUARDED_BY(mutex_);  // So that no successor can have its inode number.
  FileStat manifest_stat_ GUARDED_BY(mutex_);
  std::uint64_t manifest_hash_ GUARDED_BY(mutex_) = 0;
  LedgerFiles files_ GUARDED_BY(mutex_);
};

/// Throws EIO, with the reason, if it cannot be used.
LogManifest read_log_manifest(const File& file);

}  // namespace storhfs
