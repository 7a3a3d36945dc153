#pragma once

#include <algorithm>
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

/// Returns what `work` does. If that fails with one of `codes`, the result is empty: null, false or nothing.
template <typename Work>
auto unless_it_fails_with(std::initializer_list<int> codes, const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const Error& error) {
    if (std::ranges::count(codes, error.code()) == 0) throw;
    return decltype(work())();
  }
}

/// The same for any Error.
template <typename Work>
auto unless_it_fails(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const Error&) {
    return decltype(work())();
  }
}

}  // namespace storhfs
