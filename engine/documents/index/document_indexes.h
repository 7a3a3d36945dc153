#pragma once

#include "engine/documents/index/range_lines.h"
#include "engine/format/description.h"
#include "engine/format/document_paths.h"
#include "engine/os/directory.h"
#include "engine/query/field_indexes.h"

namespace storhfs {

/// Answers queries from storh's index files, without holding up its writers.
class DocumentIndexes final : public FieldIndexes {
 public:
  DocumentIndexes(const Directory& root, const DocumentPaths& paths) : root_(root), paths_(paths) {}

  [[nodiscard]] std::vector<std::string> fields() const override;
  [[nodiscard]] std::optional<std::vector<RecordId>> holders(const Caller& caller,
                                                             const Condition& condition) const override;
  [[nodiscard]] std::optional<std::vector<RecordId>> in_range(const Caller& caller,
                                                              const Condition& condition) const override;
  [[nodiscard]] std::optional<std::vector<RecordId>> ranked(const Caller& caller,
                                                            const std::string& field) const override;
  [[nodiscard]] std::optional<Ranking> ranking(const Caller& caller, const std::string& field) const override;
  [[nodiscard]] std::optional<std::vector<Scalar>> values(const Caller& caller,
                                                          const std::string& field) const override;

 private:
  [[nodiscard]] IndexDefinitions definitions() const;
  /// Visits the lines whose value is `wanted`. Returns whether the index has answered.
  bool read_range(const Caller& caller, const std::string& field, FunctionRef<bool(const Datum&)> wanted,
                  FunctionRef<void(const RangeLine&)> visit) const;
  void wait_for_writer(const Caller& caller) const;
  /// False if there is no such index, if `read` says so or throws, or if the index was rebuilt meanwhile.
  bool read_index(const Caller& caller, const std::string& field, bool range,
                  FunctionRef<bool(const Directory& entries)> read) const;

  const Directory& root_;
  const DocumentPaths& paths_;
};

}  // namespace storhfs
