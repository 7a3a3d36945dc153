#include "fusefs/tree/context.h"

namespace storhfs {

Context::~Context() {
  stop();
  handles.clear();
  nodes.clear();
}

void Context::start() {
  store.watcher().start();
  scheduler.start();
  write_scheduler.start();
  if (options.zero_open) read_ahead.start();
}

void Context::stop() {
  store.watcher().stop();
  scheduler.stop();
  write_scheduler.stop();
  read_ahead.stop();
  invalidations.stop();
}

void Context::finish() {
  handles.clear();
  editors.sync(Caller(), "");
}

std::optional<Duration> Context::ttl(bool polled) const {
  if (options.cache_ttl || !polled) return options.cache_ttl;
  // Polling cannot see a file that is rewritten in place, or a chmod.
  return std::max<Duration>(std::chrono::seconds(10), 10 * store.watcher().poll_interval());
}

}  // namespace storhfs
