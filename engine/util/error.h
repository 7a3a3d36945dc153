#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace storhfs {

/// Every failure: an errno for the calling program and a reason for a person.
class Error : public std::runtime_error {
 public:
  Error(int code, const std::string& reason) : std::runtime_error(reason), code_(code) {}

  /// "cannot <action> <path>: <the system's words for code>"
  static Error from_os(int code, std::string_view action, std::string_view path);

  [[nodiscard]] int code() const { return code_; }

 private:
  int code_;
};

std::string errno_text(int code);

}  // namespace storhfs
