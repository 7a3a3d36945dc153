#include "fusefs/cli/arguments.h"

#include <fmt/format.h>

#include <algorithm>

namespace storhfs {

constexpr Arguments::Flag Arguments::kHelp{'h', "help", false, "print this help"};

Arguments::Arguments(std::span<const std::string> words, std::vector<Flag> known, std::size_t own_operands)
    : known_(std::move(known)) {
  known_.push_back(kHelp);
  bool only_operands = false;
  while (!words.empty()) {
    const std::string& word = words.front();
    words = words.subspan(1);
    const bool is_passed_on =
        operands_.size() >= own_operands &&
        (!word.starts_with("--") ||
         std::ranges::count(known_, word.substr(2, word.find('=') - 2), &Flag::name) == 0);
    if (only_operands || is_passed_on || word.size() < 2 || word[0] != '-') {
      operands_.push_back(word);
    } else if (word == "--") {
      only_operands = true;
    } else if (word[1] == '-') {
      const auto equals = word.find('=');
      take(word.substr(0, equals),
           equals == std::string::npos ? std::nullopt : std::optional(word.substr(equals + 1)), words);
    } else {
      take_letters(word, words);
    }
  }
}

const Arguments::Flag& Arguments::flag_spelt(const std::string& spelling) const {
  const auto flag = spelling.starts_with("--") ? std::ranges::find(known_, spelling.substr(2), &Flag::name)
                                               : std::ranges::find(known_, spelling[1], &Flag::letter);
  if (flag == known_.end())
    throw UsageError(fmt::format("unknown option '{}'; see storhfs --help", spelling));
  return *flag;
}

void Arguments::take(const std::string& spelling, std::optional<std::string> value,
                     std::span<const std::string>& rest) {
  const Flag& flag = flag_spelt(spelling);
  if (!flag.takes_value && value) throw UsageError(spelling + " takes no value; see storhfs --help");
  if (flag.takes_value && !value) {
    if (rest.empty()) throw UsageError(spelling + " needs a value; see storhfs --help");
    value = std::exchange(rest, rest.subspan(1)).front();
  }
  flags_.emplace_back(flag.name, value.value_or(""));
}

void Arguments::take_letters(const std::string& word, std::span<const std::string>& rest) {
  for (std::size_t at = 1; at < word.size(); ++at) {
    const std::string spelling = {'-', word[at]};
    const bool rest_is_value = flag_spelt(spelling).takes_value && at + 1 < word.size();
    take(spelling, rest_is_value ? std::optional(word.substr(at + 1)) : std::nullopt, rest);
    if (rest_is_value) return;
  }
}

std::vector<std::string> Arguments::values(std::string_view name) const {
  std::vector<std::string> found;
  for (const auto& [flag, value] : flags_) {
    if (flag == name) found.push_back(value);
  }
  return found;
}

std::optional<std::string> Arguments::last(std::string_view name) const {
  const std::vector<std::string> all = values(name);
  return all.empty() ? std::nullopt : std::optional(all.back());
}

}  // namespace storhfs
