#pragma once

#include <nlohmann/json.hpp>
#include "fusefs/cli/arguments.h"

namespace storhfs {

using Report = nlohmann::ordered_json;

/// In ASCII, and on one line unless it has an `indent`.
std::string json_text(const Report& value, int indent = -1);
Error output_error(int code);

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

/// Where a command prints its answers.
class Printer {
 public:
  /// As it is. The caller has made it safe for a terminal.
  void write(std::string_view text) { unwritten_ += text; }
  /// It makes the text safe.
  void line(std::string_view text);
  /// Prints to standard error, after all that came before.
  void complain(std::string_view text);
  void flush();
  /// The errno with which standard output has failed, or 0.
  [[nodiscard]] int failure() const { return failure_; }

 private:
  std::string unwritten_;
  int failure_ = 0;
};

}  // namespace storhfs
