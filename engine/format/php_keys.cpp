#include "engine/format/php_keys.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include "engine/util/text.h"

namespace storhfs {

bool spells_an_integer(std::string_view key) {
  const auto number = parse_number<std::int64_t>(key);
  return number && std::to_string(*number) == key;
}

bool spells_a_number(std::string_view key) {
  constexpr std::string_view kSpace = " \t\n\r\v\f";
  key.remove_prefix(std::min(key.find_first_not_of(kSpace), key.size()));
  key = key.substr(0, key.find_last_not_of(kSpace) + 1);
  if (key.starts_with('+') || key.starts_with('-')) key.remove_prefix(1);
  double number = 0;
  return key.find_first_of("0123456789.") == 0 &&
         std::from_chars(key.begin(), key.end(), number).ptr == key.end();
}

}  // namespace storhfs
