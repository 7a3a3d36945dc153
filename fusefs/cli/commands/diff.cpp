#include <fmt/format.h>
#include <fmt/ranges.h>
#include <set>

#include "engine/backup/backup_tree.h"
#include "engine/format/description.h"
#include "engine/format/record_diff.h"
#include "engine/format/record_fields.h"
#include "engine/json/encoding.h"
#include "engine/json/jsonc.h"
#include "engine/util/path.h"
#include "fusefs/cli/commands.h"
#include "fusefs/cli/report.h"
#include "fusefs/cli/terminal_user.h"
#include "fusefs/cli/tree_operand.h"

namespace storhfs {
namespace {

/// As diff(1) has it, since 1 means that they differ.
constexpr int kExitTrouble = 2;

/// One of the two trees.
struct DiffSide {
  DiffSide(const Caller& caller, Os& os, const TreeOperand& own, const TreeOperand& other)
      : path(own.part_for(other)), tree(caller, os, std::filesystem::exists(path) ? path : own.given) {
    if (!std::filesystem::exists(path)) tree.keep_only({});  // The whole store lacks that part.
  }

  [[nodiscard]] BackupTree::Listed listed(const std::string& directory) const {
    const auto found = tree.directories().find(directory);
    return found != tree.directories().end() ? found->second : BackupTree::Listed();
  }
  /// Empty if there is no such file.
  [[nodiscard]] std::optional<std::string> text(const std::string& directory,
                                                const std::optional<RecordId>& id) const {
    const auto image = tree.read(directory, id);
    return image ? std::optional(image->bytes) : std::nullopt;
  }

  std::string path;
  BackupTree tree;
};

class TreeDiff : Pinned {
 public:
  TreeDiff(const Arguments& arguments, const TreeOperand& left, const TreeOperand& right)
      : reporter_(arguments),
        left_(user_, os_, left, right),
        right_(user_, os_, right, left),
        field_(left.field ? left.field : right.field),
        top_(left.directory.empty() ? right.directory : left.directory),
        is_one_place_(
            !left.mount_point.empty() && left.mount_point == right.mount_point &&
            (left.directory == right.directory || left_.path != left.given || right_.path != right.given)) {
    if (left.field && right.field && left.field != right.field)
      throw UsageError("A and B are of different fields");
    narrow(left, left_.tree, right, right_.tree);
    narrow(right, right_.tree, left, left_.tree);
  }

  int run() {
    std::set<std::string> directories;
    for (const DiffSide* side : {&left_, &right_}) {
      for (const auto& [path, reason] : side->tree.problems())
        report_trouble(join_path(side->path, path), reason);
      for (const auto& [path, listed] : side->tree.directories()) directories.insert(path);
    }
    // Whatever could not be listed would count as added or removed.
    if (has_trouble_) return kExitTrouble;
    for (const std::string& directory : directories) compare_directory(directory);
    user_.clear_progress();
    reporter_.finish(changes_);
    if (has_trouble_) return kExitTrouble;
    return changes_.empty() ? 0 : 1;
  }

 private:
  /// A record or a view is compared with the same records of a whole collection.
  static void narrow(const TreeOperand& part, const BackupTree& part_tree, const TreeOperand& whole,
                     BackupTree& whole_tree) {
    if ((part.ids || part_tree.is_one_record()) && !whole.ids && !whole_tree.is_one_record() &&
        !part_tree.directories().empty())
      whole_tree.keep_only(part_tree.directories().at("").ids);
  }

  void report_trouble(const std::string& path, std::string_view reason) {
    user_.clear_progress();
    complain(fmt::format("{}: {}", path, reason));
    has_trouble_ = true;
  }

  /// In one mount, a document and its links in snapshots have the same ctime. A ledger's ctimes say less.
  [[nodiscard]] bool can_go_by_stat(const std::string& directory) const {
    const auto is_documents = [&](const DiffSide& side) {
      return side.text(directory, std::nullopt).value_or("").starts_with(R"({"engine":"doc")");
    };
    return is_one_place_ && is_documents(left_) && is_documents(right_);
  }

  [[nodiscard]] bool is_one_file(const std::string& directory, const RecordId& id) const {
    const auto left = left_.tree.stat(directory, id);
    const auto right = right_.tree.stat(directory, id);
    return left && right && left->size == right->size && left->mtime == right->mtime &&
           left->ctime == right->ctime;
  }

  void compare_directory(const std::string& directory) {
    const BackupTree::Listed left = left_.listed(directory);
    const BackupTree::Listed right = right_.listed(directory);
    if (!field_) compare(directory, std::nullopt, left.has_description, right.has_description);
    const bool goes_by_stat =
        left.has_description && right.has_description && !has_trouble_ && can_go_by_stat(directory);
    const std::vector<RecordId> ids = merged_ids(left.ids, right.ids);
    std::size_t done = 0;
    for (const RecordId& id : ids) {
      user_.progress("comparing", ++done, ids.size());
      if (!goes_by_stat || !is_one_file(directory, id))
        compare(directory, id, std::ranges::binary_search(left.ids, id),
                std::ranges::binary_search(right.ids, id));
    }
  }

  /// A record with that field alone. A corrupt one stays as it is.
  [[nodiscard]] std::optional<std::string> only_field(std::optional<std::string> record) const {
    if (!field_ || !record || !is_jsonc(*record, Dialect::kStored)) return record;
    constexpr std::string_view kNoFields = R"({"data":{}})";
    const std::string_view json = RecordField(*record, *field_).json();
    return json.empty() ? std::string(kNoFields)
                        : fmt::format(R"({{"data":{{{}:{}}}}})", json_text(*field_), json);
  }

  void compare(const std::string& directory, const std::optional<RecordId>& id, bool is_left, bool is_right) {
    const std::string collection = join_path(top_, directory);
    const std::string path = join_path(collection, file_name_of(id));
    try {
      const auto before = is_left ? left_.text(directory, id) : std::nullopt;
      const auto after = is_right ? right_.text(directory, id) : std::nullopt;
      if (before == after) return;
      const auto plain = [&](const std::optional<std::string>& text) -> std::optional<std::string> {
        if (text) return to_plain_utf8(*text);
        return id ? std::nullopt : std::optional("{}");
      };
      const auto changes = diff_records(only_field(plain(before)), only_field(plain(after)));
      if (field_ && changes && changes->empty()) return;
      std::vector<std::string> fields;
      for (const FieldChange& change : changes.value_or(std::vector<FieldChange>()))
        fields.push_back(field_name(change.path));
      std::string_view kind = before ? "removed" : "added";
      if (before && after) kind = "changed";
      std::string detail = changes ? fmt::format("{}", fmt::join(fields, ", ")) : "(corrupt)";
      if (detail.empty()) detail = before && after ? "(only comments or spelling)" : "(no fields)";
      user_.clear_progress();
      reporter_.line(fmt::format("{} {}: {}", kind, path, detail));
      changes_.push_back({{"collection", shown_path(collection)},
                          {"id", id ? Report(id->text()) : Report()},
                          {"kind", kind},
                          {"fields", fields}});
    } catch (const Error& error) {
      report_trouble(path, error.what());
    }
  }

  TerminalUser user_{TerminalUser::Signals::kEndAtOnce};
  Os os_;
  Reporter reporter_;
  DiffSide left_;
  DiffSide right_;
  /// If set, nothing else counts.
  std::optional<std::string> field_;
  std::string top_;
  /// Whether both are the same directory of one mount, at two times.
  bool is_one_place_;
  Report changes_ = Report::array();
  bool has_trouble_ = false;
};

}  // namespace

int run_diff(const Arguments& arguments) {
  try {
    return TreeDiff(arguments, TreeOperand::of(arguments.operands()[0]),
                    TreeOperand::of(arguments.operands()[1]))
        .run();
  } catch (const std::exception& error) {
    complain(error.what());
    return kExitTrouble;
  }
}

}  // namespace storhfs
