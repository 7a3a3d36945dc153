#include "fusefs/commands/task.h"

#include <fmt/format.h>

#include "engine/util/text.h"

namespace storhfs {

void TaskOutput::write(std::string_view text) {
  if (messages_.empty() || messages_.back().channel != Channel::kOutput)
    messages_.push_back({Channel::kOutput, {}});
  messages_.back().text += text;
}

void TaskOutput::line(std::string_view text) { write(printable(text) + '\n'); }

void TaskOutput::complain(std::string_view text) {
  constexpr std::size_t kLongest = kExchangeSize / 2;  // It must fit in one message.
  messages_.push_back({Channel::kComplaint, shortened(printable(text), kLongest)});
}

void TaskOutput::progress(std::uint64_t done, std::uint64_t total) {
  messages_.push_back({Channel::kProgress, fmt::format("{} {}", done, total)});
}

void TaskOutput::end() { messages_.push_back({Channel::kExit, has_failed_ ? "1" : "0"}); }

std::string TaskOutput::take(std::size_t size) {
  if (messages_.empty()) return {static_cast<char>(Channel::kOutput)};
  Message& first = messages_.front();
  std::string message = static_cast<char>(first.channel) + first.text.substr(first.taken, size - 1);
  first.taken += message.size() - 1;
  if (first.taken == first.text.size()) messages_.pop_front();
  return message;
}

std::shared_ptr<DirectoryNode> TaskServices::directory_at(std::string_view path) const {
  std::shared_ptr<DirectoryNode> directory = top.shared();
  for (const std::string_view name : split(path, '/')) directory = directory->subdirectory(name);
  return directory;
}

void KernelWait::pass(const Caller& caller, const Volume& volume) {
  const Os& os = volume.store.os();
  if (!until_) until_ = os.now() + std::chrono::seconds(1);
  const auto is_ready = [&invalidations = volume.kernel.invalidations, &os, until = *until_] {
    return invalidations.is_idle() || os.now() >= until;
  };
  if (!caller.interrupted() && !is_ready()) throw NotYet(is_ready);
}

}  // namespace storhfs
