#pragma once

#include <nlohmann/json.hpp>
#include "fusefs/cli/arguments.h"

namespace storhfs {

using Report = nlohmann::ordered_json;

/// What a command has to say: as text while it works, or with --json as one document at its end.
class Reporter {
 public:
  explicit Reporter(const Arguments& arguments) : as_json_(arguments.has("json")) {}

  /// Made safe for a terminal.
  void line(std::string_view text) const;
  void finish(const Report& report) const;

 private:
  bool as_json_;
};

/// One line on standard error.
void complain(std::string_view text);

}  // namespace storhfs
