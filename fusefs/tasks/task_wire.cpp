#include "fusefs/tasks/task_wire.h"

#include "engine/util/text.h"

namespace storhfs {

TaskRequest TaskRequest::parse(std::string_view bytes) {
  TaskRequest request;
  const auto words = split(bytes, '\0');
  for (std::size_t at = 0; at + 1 < words.size() && !words[at].empty(); at += 2)
    request.set(std::string(words[at]), std::string(words[at + 1]));
  return request;
}

std::string TaskRequest::bytes() const {
  std::string text;
  for (const auto& [name, value] : values_) (((text += name) += '\0') += value) += '\0';
  return text + '\0';
}

std::optional<std::string> TaskRequest::find(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace storhfs
