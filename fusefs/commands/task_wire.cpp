#include "fusefs/commands/task_wire.h"

#include "engine/util/text.h"

namespace storhfs {

namespace {

constexpr char kEscape = '\1';

std::string escaped_word(std::string_view word) {
  std::string text;
  for (const char byte : word) {
    if (byte == '\0' || byte == kEscape) text += kEscape;
    text += byte == '\0' ? '0' : byte;
  }
  return text += '\0';
}

std::string unescaped_word(std::string_view text) {
  std::string word;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_escaped = text[at] == kEscape && at + 1 < text.size();
    if (is_escaped) ++at;
    word += is_escaped && text[at] == '0' ? '\0' : text[at];
  }
  return word;
}

}  // namespace

TaskRequest TaskRequest::parse(std::string_view bytes) {
  TaskRequest request;
  const auto words = split(bytes, '\0');
  for (std::size_t at = 0; at + 1 < words.size() && !words[at].empty(); at += 2)
    request.set(unescaped_word(words[at]), unescaped_word(words[at + 1]));
  return request;
}

std::string TaskRequest::bytes() const {
  std::string text;
  for (const auto& [name, value] : values_) (text += escaped_word(name)) += escaped_word(value);
  return text + '\0';
}

std::optional<std::string> TaskRequest::find(std::string_view name) const {
  const auto [first, end] = values_.equal_range(name);
  return first == end ? std::nullopt : std::optional(std::prev(end)->second);
}

std::vector<std::string> TaskRequest::all(std::string_view name) const {
  std::vector<std::string> found;
  for (auto [at, end] = values_.equal_range(name); at != end; ++at) found.push_back(at->second);
  return found;
}

std::optional<std::vector<RecordId>> TaskRequest::ids() const {
  if (!has("some")) return std::nullopt;
  std::vector<RecordId> named;
  for (const std::string& id : all("id")) named.push_back(RecordId::parse(id).value_or(RecordId()));
  sort_unique(named);
  return named;
}

void TaskRequest::set_ids(const std::vector<RecordId>& ids) {
  set("some");
  for (const RecordId& id : ids) set("id", id.text());
}

}  // namespace storhfs
