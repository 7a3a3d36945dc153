#include "fusefs/commands/task.h"

#include <fmt/format.h>

#include "engine/util/text.h"
#include "fusefs/vfs/node.h"

namespace storhfs {

void TaskOutput::add_answer(std::string_view bytes) {
  if (replies_.empty() || replies_.back().channel != Channel::kAnswers)
    replies_.push_back({Channel::kAnswers, {}});
  std::string& text = replies_.back().text;
  bytes_ -= text.size();
  pack_text(text, bytes);
  bytes_ += text.size();
}

void TaskOutput::complain(std::string_view text) {
  constexpr std::size_t kLongest = kExchangeSize / 2;  // It must fit in one reply.
  replies_.push_back({Channel::kComplaint, shortened(printable(text), kLongest)});
}

void TaskOutput::progress(std::uint64_t done, std::uint64_t total) {
  replies_.push_back({Channel::kProgress, fmt::format("{} {}", done, total)});
}

std::string TaskOutput::take() {
  if (replies_.empty()) return {static_cast<char>(Channel::kAnswers)};
  Reply& first = replies_.front();
  std::string reply = static_cast<char>(first.channel) + first.text.substr(first.taken, kExchangeSize - 1);
  first.taken += reply.size() - 1;
  if (first.taken < first.text.size()) return reply;
  if (first.channel == Channel::kAnswers) bytes_ -= first.text.size();
  replies_.pop_front();
  return reply;
}

void TaskRun::step(const Caller& caller) {
  if (start_) {
    task_ = start_(caller, output_);
    start_ = nullptr;
  } else if (task_ && task_->step(caller) == Task::Progress::kDone) {
    task_.reset();
  }
  if (task_ && task_->wants_input()) output_.want_input();
}

void TaskRun::take(const Caller& caller, const Message& message) {
  using enum Message::Kind;
  try {
    if (message.kind == kStep && output_.empty()) step(caller);
    if (message.kind == kPieceOfInput && task_) task_->add_input(message.text);
    if (message.kind == kEndOfInput && task_) task_->end_input(message.text);
    if (message.kind == kStop) {
      start_ = nullptr;
      if (const auto task = std::move(task_)) task->stop();
    }
  } catch (const Error& error) {
    // Ctrl-Z interrupts a request too. A command that lives on asks again.
    if (error.code() == EINTR) throw;
    start_ = nullptr;
    task_.reset();
    output_.fail(error.what());
  }
}

void TaskRun::abort(std::string_view complaint) {
  output_.fail(complaint);
  take(Caller(), {.kind = Message::Kind::kStop});
}

std::string TaskRun::reply() {
  if (output_.empty() && is_over()) output_.end();
  return output_.take();
}

Resources TaskRun::footprint() const {
  Resources held = task_ ? task_->footprint() : Resources();
  held.memory += output_.bytes();
  return held;
}

}  // namespace storhfs
