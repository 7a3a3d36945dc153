#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace storhfs {

/// Says that a reason tells of what other files hold.
struct Quotation {
  std::vector<std::string> paths;
  /// For whoever may not read them all.
  std::string discreet_reason;
  /// For a save that is refused: what else to try.
  std::string advice;
};

/// Every failure: an errno for the calling program and a reason for a person.
class Error : public std::runtime_error {
 public:
  Error(int code, const std::string& reason);

  /// "cannot <action> <path>: <the system's words for code>"
  static Error from_os(int code, std::string_view action, std::string_view path);

  [[nodiscard]] int code() const { return code_; }

  void quote(Quotation quotation) { quotation_ = std::make_shared<Quotation>(std::move(quotation)); }
  /// Null if it quotes nothing.
  [[nodiscard]] const Quotation* quotation() const { return quotation_.get(); }

 private:
  int code_;
  std::shared_ptr<const Quotation> quotation_;
};

std::string errno_text(int code);

}  // namespace storhfs
