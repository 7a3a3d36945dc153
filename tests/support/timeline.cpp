#include "tests/support/timeline.h"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>

namespace storhfs::test::concurrent {
namespace {

std::string on_one_line(std::string bytes) {
  std::ranges::replace(bytes, '\n', '|');
  return bytes;
}

}  // namespace

std::string describe(const Event& event) {
  constexpr std::array kActs = {"save",   "synced save", "broken save", "append", "rename onto",
                                "unlink", "move across", "move aside",  "put",    "delete"};
  constexpr std::array kActors = {"mount 0", "mount 1", "application"};
  std::string text =
      fmt::format("[{}-{}] {}: {} in {}", event.start, event.end, kActors.at(event.actor),
                  kActs.at(static_cast<std::size_t>(event.act)), kCollections.at(event.collection));
  if (event.commit != event.start) text += fmt::format(" (open {}-{})", event.opened, event.commit);
  if (!event.bytes.empty()) text += " " + on_one_line(event.bytes);
  if (event.found) text += " found " + on_one_line(*event.found);
  if (event.error != 0) text += " FAILED: " + std::generic_category().message(event.error);
  return text;
}

std::string describe(const Timeline& timeline) {
  std::vector<Event> events = timeline.events;
  std::ranges::sort(events, {}, &Event::start);
  std::string text;
  for (const Event& event : events) text += fmt::format("  {}\n", describe(event));
  for (std::size_t collection = 0; collection < kCollections.size(); ++collection) {
    text += fmt::format("  {}: {}\n", kCollections.at(collection),
                        on_one_line(timeline.stored.at(collection).value_or("nothing")));
  }
  for (const std::string& bytes : timeline.scratch)
    text += fmt::format("  scratch: {}\n", on_one_line(bytes));
  for (const std::string& bytes : timeline.rejected)
    text += fmt::format("  rejected: {}\n", on_one_line(bytes));
  return text;
}

}  // namespace storhfs::test::concurrent
