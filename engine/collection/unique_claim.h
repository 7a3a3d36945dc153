#pragma once

#include <map>
#include <unordered_map>

#include "engine/format/record_id.h"
#include "engine/json/json_error.h"

namespace storhfs {

/// A value that a record wants for itself alone.
struct UniqueClaim {
  std::string field;
  std::string key;    ///< The same for all values that would clash.
  std::string value;  ///< As JSON.
  TextPosition position;
  std::optional<RecordId> holder;  ///< Another record that has it.
  std::string collection;

  [[nodiscard]] ContentError clash_with(const RecordId& other) const;
};

/// The unique values that a check has given to records so far.
class ClaimedValues {
 public:
  /// Throws ContentError if it has given this one to another record.
  void claim(const RecordId& id, const UniqueClaim& claim);

 private:
  /// By collection and field, and then by key.
  std::map<std::pair<std::string, std::string>, std::unordered_map<std::string, RecordId>> claimants_;
};

}  // namespace storhfs
