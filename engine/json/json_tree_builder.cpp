#include <algorithm>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include "engine/json/json_tree.h"

namespace storhfs {
namespace {

/// The end of the number at `begin`, which may have dropped comments inside.
std::size_t end_of_number(std::string_view text, std::size_t begin) {
  constexpr std::string_view kNumberBytes = "0123456789+-.eE";
  std::size_t end = begin;
  for (std::size_t at = begin; at < text.size();) {
    if (kNumberBytes.find(text[at]) != std::string_view::npos) {
      end = ++at;
    } else if (text.substr(at).starts_with(kDroppedComment)) {
      at += kDroppedComment.size();
    } else {
      break;
    }
  }
  return end;
}

}  // namespace

class JsonTree::Builder final : public JsonVisitor {
 public:
  Builder(JsonTree& tree, std::string_view text, Dialect dialect, std::size_t depth)
      : tree_(tree), text_(text), dropped_(dropped_comments(text, dialect)), most_depth_(depth) {}

  void key(std::size_t depth, std::string& name, std::size_t offset) override {
    if (depth > most_depth_) return;
    add(offset).content = keep(name);
    value_is_due_ = true;
  }

  void scalar(std::size_t depth, Scalar&& value, std::size_t offset) override {
    if (depth > most_depth_) return;
    Node& node = add(offset);
    std::visit(
        [&]<typename Held>(const Held& held) {
          if constexpr (std::is_same_v<Held, std::string>) {
            node.content = keep(held);
          } else if constexpr (std::is_same_v<Held, LongNumber>) {
            node.content = Digits{keep(held.spelling)};
          } else {
            node.content = held;
          }
        },
        value);
  }

  void container(std::size_t depth, bool is_object, std::size_t offset) override {
    if (depth > most_depth_) return;
    Node& node = add(offset);
    // The walk shows a number that overflows as an empty array.
    if (const char first = text_[node.begin]; first != '[' && first != '{') {
      constexpr double kInfinity = std::numeric_limits<double>::infinity();
      node.content = first == '-' ? -kInfinity : kInfinity;
      node.end = static_cast<std::uint32_t>(end_of_number(text_, node.begin));
      in_infinity_ = true;
      return;
    }
    node.content = Container{0, is_object, depth == most_depth_};
    open_.push_back(&node);
  }

  void piece_ends(std::size_t depth, std::size_t offset) override {
    if (depth > most_depth_ || std::exchange(in_infinity_, false)) return;
    const std::uint32_t end = place_in_text(offset - 1) + 1;
    if (depth < open_.size()) {
      close(end);
    } else {
      tree_.nodes_.back().end = end;
    }
  }

  /// Makes a whole tree of what came before an error.
  void cut_short() {
    const auto end = static_cast<std::uint32_t>(text_.size());
    if (value_is_due_) tree_.nodes_.push_back({end, end, {}});
    while (!open_.empty()) close(end);
  }

 private:
  /// Where the byte that the walk has at `offset` is in the text.
  [[nodiscard]] std::uint32_t place_in_text(std::size_t offset) const {
    const auto before =
        static_cast<std::size_t>(std::ranges::upper_bound(dropped_, offset) - dropped_.begin());
    return static_cast<std::uint32_t>(offset + (before * kDroppedComment.size()));
  }

  Node& add(std::size_t offset) {
    value_is_due_ = false;
    const std::uint32_t begin = place_in_text(offset);
    return tree_.nodes_.emplace_back(Node{begin, begin, {}});
  }

  Text keep(const std::string& text) {
    const Text kept{static_cast<std::uint32_t>(tree_.strings_.size()),
                    static_cast<std::uint32_t>(text.size())};
    tree_.strings_ += text;
    return kept;
  }

  void close(std::uint32_t end) {
    Node& node = *open_.back();
    open_.pop_back();
    node.end = end;
    std::get<Container>(node.content).after = static_cast<std::uint32_t>(tree_.nodes_.size());
  }

  JsonTree& tree_;
  std::string_view text_;
  std::vector<std::size_t> dropped_;
  std::size_t most_depth_;
  std::vector<Node*> open_;
  bool value_is_due_ = true;
  bool in_infinity_ = false;
};

JsonTree::JsonTree(Lenient, std::string_view text, Dialect dialect, std::size_t depth) {
  static_assert(sizeof(Node) <= 24);
  if (text.size() >= std::numeric_limits<std::uint32_t>::max())
    throw ContentError({}, "the text has 4 GiB or more");
  Builder builder(*this, text, dialect, depth);
  try {
    walk_jsonc(text, dialect, builder);
  } catch (const ContentError&) {
    error_ = std::current_exception();
    builder.cut_short();
  }
}

}  // namespace storhfs
