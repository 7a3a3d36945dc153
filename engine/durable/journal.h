#pragma once

#include <optional>
#include <vector>

#include "engine/durable/state_directory.h"
#include "engine/util/error.h"

namespace storhfs {

/// What a writer is in the middle of, in one collection. It is used only under the collection's lock, so an
/// intent found there is always that of a writer that died or failed, on whichever machine. That the file
/// exists at all says that temporary files may be left.
class Journal {
 public:
  struct Contents {
    std::string collection;
    std::optional<std::string> intent;
  };

  /// Creates it if need be.
  Journal(const StateDirectory& state, const std::string& collection, const Ownership& owner);

  /// An intent that was not written whole does not count: nothing was done on the strength of it.
  [[nodiscard]] const std::optional<std::string>& unfinished() const { return unfinished_; }
  /// Durable when it returns. `intent` has no line break.
  void begin(std::string_view intent) const;
  /// Need not be durable, since carrying out an intent twice does no harm.
  void finish() const;

  [[nodiscard]] static bool exists(const Directory& root, const std::string& collection);
  static void discard(const Directory& root, const std::string& collection);
  /// The collections that have a journal.
  static std::vector<std::string> collections(const Directory& root, FunctionRef<void(const Error&)> damaged);
  /// Throws EIO if the header is damaged or of another format.
  static Contents parse(std::string_view text, const std::string& path);

 private:
  std::string header_;
  File file_;
  std::optional<std::string> unfinished_;
};

}  // namespace storhfs
