#pragma once

#include "fusefs/views/view.h"

namespace storhfs {

/// One row of the table of steps.
struct Step {
  /// The names in the path after the step's own.
  using Arguments = std::span<const std::string>;

  std::string_view name;
  /// Takes the step, or returns false if it needs more arguments. Throws ENOENT for a bad one.
  bool (*apply)(View& view, Arguments arguments) = nullptr;
  /// What to list as the next argument, in any order.
  std::vector<std::string> (*offer)(const View& view, const Caller& caller, Arguments arguments) = nullptr;
  /// In place of those two, for a step that is a file.
  std::shared_ptr<Node> (*file)(const View& view, const Caller& caller) = nullptr;
};

std::span<const Step> step_table();
/// `children` are those of the node that stands for `view`.
std::optional<Entry> lookup_step(const View& view, Children& children, const Caller& caller,
                                 std::string_view name);

}  // namespace storhfs
