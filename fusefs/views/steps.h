#pragma once

#include "fusefs/views/view.h"
#include "fusefs/views/visits.h"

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

/// A step that lacks an argument, such as `.by/` or `.by/slug/`. Any name in it is taken for that argument.
class StepDirectory final : public Node {
 public:
  /// `above` is as Visits takes it.
  StepDirectory(View view, const Step& step, std::vector<std::string> arguments,
                std::shared_ptr<Visits> above)
      : view_(std::move(view)),
        step_(step),
        arguments_(std::move(arguments)),
        visits_(std::make_shared<Visits>(view_.volume(), std::move(above))) {}

  Attributes attributes() override { return view_.attributes(); }
  Attributes attributes_for(const Caller& caller) override;
  Acl acl(AclKind kind) override { return view_.directory().acl(kind); }
  std::optional<Entry> lookup(const Caller& caller, std::string_view name) override;
  std::unique_ptr<Handle> open_directory(const Caller& caller, Lister lister) override;

  /// Succeeds for an empty view, and changes nothing.
  void remove_directory(const Caller& caller, std::string_view name) override;

 private:
  std::shared_ptr<Node> node_for(const Caller& caller, std::string_view name);

  View view_;
  const Step& step_;
  std::vector<std::string> arguments_;
  std::shared_ptr<Visits> visits_;
  Children children_;
};

}  // namespace storhfs
