#include "fusefs/control/errors.h"

#include "engine/util/text.h"

#include <map>

namespace storhfs {

std::string errors_text(const Caller& caller, std::initializer_list<const Findings*> findings,
                        Refusals& refusals) {
  constexpr std::size_t kTimeSize = 20;  // Each line starts with its time.
  std::string all;
  for (const Findings* each : findings) all += each->text(caller);
  all += refusals.errors_text(caller);
  std::multimap<std::string_view, std::string_view> by_time;
  for (const std::string_view line : split(all, '\n')) by_time.emplace(line.substr(0, kTimeSize), line);
  std::string text;
  for (const auto& [time, line] : by_time) (text += line) += '\n';
  return text;
}

}  // namespace storhfs
