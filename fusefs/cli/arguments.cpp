#include "fusefs/cli/arguments.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "fusefs/cli/usage_error.h"

namespace storhfs {

Arguments::Arguments(std::span<const std::string> words, std::vector<Flag> known) {
  known.push_back({'h', "help"});
  std::size_t next = 0;
  const auto take = [&](auto flag, const std::string& spelling, const std::optional<std::string>& attached) {
    if (flag == known.end())
      throw UsageError(fmt::format("unknown option '{}'; see storhfs --help", spelling));
    if (!flag->takes_value && attached) throw UsageError(spelling + " takes no value; see storhfs --help");
    if (flag->takes_value && !attached && next == words.size()) {
      throw UsageError(spelling + " needs a value; see storhfs --help");
    }
    flags_.emplace_back(flag->name, flag->takes_value && !attached ? words[next++] : attached.value_or(""));
  };

  bool only_operands = false;
  while (next < words.size()) {
    const std::string& word = words[next++];
    if (only_operands || word.size() < 2 || word[0] != '-') {
      operands_.push_back(word);
    } else if (word == "--") {
      only_operands = true;
    } else if (word[1] == '-') {
      const auto equals = word.find('=');
      const std::string spelling = word.substr(0, equals);
      take(std::ranges::find(known, spelling.substr(2), &Flag::name), spelling,
           equals == std::string::npos ? std::nullopt : std::optional(word.substr(equals + 1)));
    } else {
      for (std::size_t at = 1; at < word.size(); ++at) {
        const auto flag = std::ranges::find(known, word[at], &Flag::letter);
        const bool rest_is_value = flag != known.end() && flag->takes_value && at + 1 < word.size();
        take(flag, {'-', word[at]}, rest_is_value ? std::optional(word.substr(at + 1)) : std::nullopt);
        if (rest_is_value) break;
      }
    }
  }
}

std::vector<std::string> Arguments::values(std::string_view name) const {
  std::vector<std::string> found;
  for (const auto& [flag, value] : flags_) {
    if (flag == name) found.push_back(value);
  }
  return found;
}

}  // namespace storhfs
