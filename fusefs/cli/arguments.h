#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/util/error.h"

namespace storhfs {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;

/// A mistake in the command line.
class UsageError : public Error {
 public:
  explicit UsageError(const std::string& reason) : Error(EINVAL, reason) {}
};

/// A command line, split into flags and operands in the usual way: "-fo x", "--name=x", "--".
class Arguments {
 public:
  struct Flag {
    char letter;            ///< '\0' if it has none.
    std::string_view name;  ///< Without dashes.
    bool takes_value = false;
    std::string_view help;
    std::string_view value_name = "N";
    /// The values that a shell offers, with spaces between them; or "@users" or "@files".
    std::string_view choices;
  };

  static const Flag kHelp;

  /// -h and --help are always known. After `own_operands`, each word but a known long flag counts as an
  /// operand, for another program. Throws UsageError.
  Arguments(std::span<const std::string> words, std::vector<Flag> known, std::size_t own_operands = SIZE_MAX);

  [[nodiscard]] bool has(std::string_view name) const { return !values(name).empty(); }
  [[nodiscard]] std::vector<std::string> values(std::string_view name) const;
  [[nodiscard]] std::optional<std::string> last(std::string_view name) const;
  /// The last value. Throws UsageError, which asks for what is `wanted`, if `parse` gives nothing for any
  /// one.
  template <typename Parse>
  [[nodiscard]] auto parsed(std::string_view name, const Parse& parse, std::string_view wanted) const {
    decltype(parse(std::string())) value;
    for (const std::string& text : values(name)) {
      value = parse(text);
      if (!value) throw UsageError(fmt::format("invalid value '{}' for --{}; give {}", text, name, wanted));
    }
    return value;
  }
  [[nodiscard]] const std::vector<std::string>& operands() const { return operands_; }

 private:
  [[nodiscard]] const Flag& flag_spelt(const std::string& spelling) const;
  void take(const std::string& spelling, std::optional<std::string> value,
            std::span<const std::string>& rest);
  void take_letters(const std::string& word, std::span<const std::string>& rest);

  std::vector<Flag> known_;
  std::vector<std::pair<std::string_view, std::string>> flags_;
  std::vector<std::string> operands_;
};

}  // namespace storhfs
