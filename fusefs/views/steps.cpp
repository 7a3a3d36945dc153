#include "fusefs/views/steps.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "engine/query/record_reading.h"
#include "engine/util/text.h"
#include "fusefs/tree/limits.h"
#include "fusefs/vfs/generated_file.h"
#include "fusefs/vfs/listing.h"
#include "fusefs/vfs/report_file.h"
#include "fusefs/views/export_file.h"
#include "fusefs/views/spelling.h"
#include "fusefs/views/view_directory.h"

namespace storhfs {
namespace {

using Offers = std::vector<std::string>;

bool apply_by(View& view, Step::Arguments words) {
  if (words.empty()) return false;
  std::string field = parse_field(words[0]);
  if (words.size() < 2) return false;
  view.query().filter().conditions.push_back(
      Condition::of(std::move(field), Operator::kEq, parse_operands(words[1], Operator::kEq)));
  return true;
}

bool apply_where(View& view, Step::Arguments words) {
  if (words.empty()) return false;
  std::string field = parse_field(words[0]);
  if (words.size() < 2) return false;
  const Operator op = parse_operator(words[1]);
  const bool takes_value = op != Operator::kExists && op != Operator::kMissing;
  if (takes_value && words.size() < 3) return false;
  view.query().filter().conditions.push_back(
      Condition::of(std::move(field), op, takes_value ? parse_operands(words[2], op) : std::vector<Datum>()));
  return true;
}

bool apply_search(View& view, Step::Arguments words) {
  if (words.empty()) return false;
  view.query().filter().conditions.push_back(
      {search_field(parse_text(words[0])), Operator::kEq, {Datum::of(true)}});
  return true;
}

bool apply_after(View& view, Step::Arguments words) {
  if (words.empty()) return false;
  view.query().filter().after = std::max(view.query().filter().after, std::optional(parse_cursor(words[0])));
  return true;
}

template <std::vector<Moment> Filter::* kBounds>
bool apply_time(View& view, Step::Arguments words) {
  if (words.empty()) return false;
  (view.query().filter().*kBounds).push_back(parse_moment(words[0]));
  return true;
}

bool apply_order(View& view, Step::Arguments words) {
  if (words.empty()) return false;
  view.query().order = parse_field(words[0]);
  return true;
}

template <bool kFromEnd>
bool apply_limit(View& view, Step::Arguments words) {
  if (words.empty()) return false;
  view.query().add_limit(parse_limit(words[0]), kFromEnd);
  return true;
}

bool apply_pretty(View& view, Step::Arguments /*words*/) {
  view.present(Presentation::pretty());
  return true;
}

bool apply_field(View& view, Step::Arguments words) {
  if (words.empty()) return false;
  std::string field = parse_field(words[0]);
  if (field == kIdField) throw Error(ENOENT, "'id' is the record's id, which is in each file's name");
  if (valid_utf8_size(field) < field.size()) throw Error(ENOENT, "the field's name is not UTF-8");
  view.query().filter().conditions.push_back({field, Operator::kExists, {}});
  view.present(Presentation::of_field(std::move(field)));
  return true;
}

Offers spelt_fields(const std::vector<std::string>& fields) {
  Offers names;
  for (const std::string& field : fields) {
    if (auto name = spell_field(field)) names.push_back(std::move(*name));
  }
  return names;
}

Offers offer_fields(const View& view, const Caller& caller, Step::Arguments /*words*/) {
  return spelt_fields(view.selection(caller).likely_fields());
}

Offers offer_own_fields(const View& view, const Caller& caller, Step::Arguments words) {
  Offers names = offer_fields(view, caller, words);
  std::erase(names, kIdField);
  return names;
}

Offers offer_values(const View& view, const Caller& caller, const std::string& field) {
  std::set<std::string> names;
  view.selection(caller).for_each_value(view.query(), parse_field(field), [&](const Scalar& value) {
    if (auto name = spell_value(value)) names.insert(std::move(*name));
  });
  return {names.begin(), names.end()};
}

Offers offer_by(const View& view, const Caller& caller, Step::Arguments words) {
  if (!words.empty()) return offer_values(view, caller, words[0]);
  const auto collection = view.directory().collection_to_list(caller);
  const FieldIndexes* indexes = collection ? collection->indexes() : nullptr;
  if (indexes == nullptr) return {};
  collection->require_access(caller, std::nullopt, R_OK);
  return spelt_fields(indexes->fields());
}

Offers offer_where(const View& view, const Caller& caller, Step::Arguments words) {
  if (words.empty()) return offer_fields(view, caller, words);
  if (words.size() == 1) return {operator_names().begin(), operator_names().end()};
  // Under the other operators each value would lead to most records, and `find` would never end.
  return parse_operator(words[1]) == Operator::kEq ? offer_values(view, caller, words[0]) : Offers();
}

std::shared_ptr<Node> count_file(const View& view, const Caller& caller) {
  return std::make_shared<ReportFile>(view.volume().store.os(), view.identity(), caller,
                                      std::to_string(view.select(caller)->ids.size()) + '\n');
}

constexpr auto kSteps = std::to_array<Step>({
    {".by", apply_by, offer_by},
    {".where", apply_where, offer_where},
    {".after", apply_after},
    {".since", apply_time<&Filter::since>},
    {".until", apply_time<&Filter::until>},
    {".order", apply_order, offer_fields},
    {".first", apply_limit<false>},
    {".last", apply_limit<true>},
    {".search", apply_search},
    {".modified", apply_time<&Filter::modified_since>},
    {".pretty", apply_pretty},
    {".field", apply_field, offer_own_fields},
    {.name = ".count", .file = count_file},
    {.name = ".export.jsonl", .file = make_export_file},
});

/// Searching tools, editors, shells' prompts and file managers look for these in every directory.
bool is_probe(std::string_view name) {
  constexpr auto kStarts =
      std::to_array<std::string_view>({".git", ".hg", ".svn", ".bzr", ".jj", ".editorconfig", ".dir-locals",
                                       ".envrc", ".hidden", ".directory", ".DS_Store", "._"});
  return name == "HEAD" || (name.starts_with('.') && name.ends_with("ignore")) ||
         std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); });
}

/// A view, or a StepDirectory if the step needs more arguments. `view` has the path, but not yet the step.
std::shared_ptr<Node> step_node(const Caller& caller, const View& view, const Step& step,
                                std::vector<std::string> arguments, const std::shared_ptr<Visits>& above) {
  try {
    if (view.depth() > tree_limits::kDeepestView)
      throw Error(ENOENT, fmt::format("a view's path may have {} names at most", tree_limits::kDeepestView));
    if (View inner = view; step.apply(inner, arguments))
      return std::make_shared<ViewDirectory>(std::move(inner), above);
  } catch (const Error& mistake) {
    if (arguments.empty() || !is_probe(arguments.back())) view.report_mistake(caller, mistake);
    throw;
  }
  return std::make_shared<StepDirectory>(view, step, std::move(arguments), above);
}

/// What a step offers as its next argument.
class StepListing final : public Listing {
 public:
  StepListing(const View& view, std::vector<Name> names, std::shared_ptr<Visits> visits, const Caller& caller,
              std::function<void(std::string_view)> uncache)
      : Listing(view.identity(), view.parent_identity(), {}, names),
        offers_(std::move(names)),
        visits_(std::move(visits)),
        visitor_(visits_->process_of(caller)),
        uncache_(std::move(uncache)) {}

 private:
  std::vector<Name> other_names() override { return offers_; }
  void at_start(bool /*rewound*/) override {
    if (offers_.empty()) return;
    visits_->begin({visitor_, offers_.size(), {offers_.front().inode}, {offers_.back().inode}, life_});
    // Or we would not see the looks at them.
    uncache_(offers_.front().text);
    uncache_(offers_.back().text);
  }

  std::vector<Name> offers_;
  std::shared_ptr<Visits> visits_;
  ProcessId visitor_;
  std::function<void(std::string_view)> uncache_;
  std::shared_ptr<void> life_ = std::make_shared<char>();
};

}  // namespace

std::span<const Step> step_table() { return kSteps; }

std::optional<Entry> lookup_step(const View& view, Children& children, const Caller& caller,
                                 std::string_view name) {
  const auto* step = std::ranges::find(kSteps, name, &Step::name);
  if (step == kSteps.end()) return std::nullopt;
  if (step->file != nullptr)
    return view.volume().kernel.steady.entry_of(step->file(view.below(name), caller));
  if (view.has_own_presentation())
    view.below(name).refuse(caller, Error(ENOENT, ".pretty and .field come last in a path"));
  const auto directory =
      children.find_or_make(name, [&] { return step_node(caller, view.below(name), *step, {}, nullptr); });
  return lasting_entry(view.volume().kernel.nodes, directory);
}

std::shared_ptr<Node> StepDirectory::node_for(const Caller& caller, std::string_view name) {
  std::vector<std::string> arguments = arguments_;
  arguments.emplace_back(name);
  return step_node(caller, view_.below(name), step_, std::move(arguments), visits_);
}

Attributes StepDirectory::attributes_for(const Caller& caller) {
  return visits_->attributes_for(caller, view_, id());
}

void StepDirectory::remove_directory(const Caller& caller, std::string_view name) {
  require_empty_view(caller, *children_.find_or_make(name, [&] { return node_for(caller, name); }));
  children_.forget(std::string(name));
}

std::optional<Entry> StepDirectory::lookup(const Caller& caller, std::string_view name) {
  return lasting_entry(view_.volume().kernel.nodes,
                       children_.find_or_make(name, [&] { return node_for(caller, name); }));
}

std::unique_ptr<Handle> StepDirectory::open_directory(const Caller& caller, Lister /*lister*/) {
  std::vector<std::string> offers;
  if (step_.offer != nullptr) offers = step_.offer(view_, caller, arguments_);
  std::ranges::sort(offers);
  offers.erase(std::ranges::unique(offers).begin(), offers.end());
  std::vector<Listing::Name> names;
  names.reserve(offers.size());
  for (const std::string& name : offers)
    names.push_back({name, S_IFDIR, view_.identity().child(name).inode()});
  const auto uncache =
      [self = std::static_pointer_cast<StepDirectory>(shared_from_this())](std::string_view name) {
        if (const auto child = self->children_.find(name))
          self->view_.volume().kernel.invalidations.drop_attributes(child->id());
      };
  return std::make_unique<StepListing>(view_, std::move(names), visits_, caller, uncache);
}

}  // namespace storhfs
