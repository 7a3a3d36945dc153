#include "engine/query/selection.h"

#include <algorithm>

#include "engine/json/number.h"
#include "engine/os/access.h"
#include "engine/os/thread.h"
#include "engine/query/limits.h"
#include "engine/query/record_reading.h"

namespace storhfs {
namespace {

/// The records at one end of an order, in memory that goes with their number.
class Foremost {
 public:
  using Item = std::pair<Datum, RecordId>;

  explicit Foremost(const Limit& limit) : count_(limit.count), from_end_(limit.from_end) {}

  void sort(std::vector<Item>& items) const {
    std::ranges::sort(items, [this](const Item& left, const Item& right) {
      auto order = compare(left.first, right.first);
      if (std::is_eq(order)) order = left.second <=> right.second;
      return from_end_ ? std::is_gt(order) : std::is_lt(order);
    });
  }

  void add(Item item) {
    items_.push_back(std::move(item));
    if (items_.size() > query_limits::kSortSlack && (items_.size() - query_limits::kSortSlack) / 2 > count_)
      trim();
  }

  std::vector<RecordId> finish() {
    trim();
    std::vector<RecordId> ids;
    ids.reserve(items_.size());
    for (const Item& item : items_) ids.push_back(item.second);
    sort_unique(ids);
    return ids;
  }

 private:
  void trim() {
    sort(items_);
    items_.resize(std::min<std::uint64_t>(items_.size(), count_));
  }

  std::uint64_t count_;
  bool from_end_;
  std::vector<Item> items_;
};

/// Those after the first that may belong before it, since an index has a long number as the nearest float.
std::vector<RecordId> tied_by_rounding(std::span<const Foremost::Item> ranked) {
  const auto edge = number_in(ranked.front().first.value);
  std::vector<RecordId> ids;
  for (const auto& [listed, id] : ranked.subspan(1)) {
    if (!edge || number_in(listed.value) != edge) break;
    if (float_in(listed.value)) ids.push_back(id);
  }
  sort_unique(ids);
  return ids;
}

}  // namespace

std::optional<std::vector<RecordId>> Selection::ask_indexes(
    FunctionRef<bool(const FieldIndexes&)> ask) const {
  const FieldCache::Generation generation = cache_->generation();
  const FieldIndexes* indexes = source_.collection->indexes();
  if (indexes == nullptr || !ask(*indexes)) return std::nullopt;
  catch_up_();
  auto unsure = cache_->changed_since(generation);
  if (!unsure) return std::nullopt;
  for (const auto& [id, content] : source_.pending) unsure->push_back(id);
  return unsure;
}

std::optional<std::vector<RecordId>> Selection::holders(const Condition& condition) const {
  std::optional<std::vector<RecordId>> ids;
  const auto unsure = ask_indexes(
      [&](const FieldIndexes& indexes) { return (ids = indexes.holders(*caller_, condition)).has_value(); });
  // Other operators list the index's files, and some filesystems leave out one that is replaced meanwhile.
  if (!unsure || !ids || (!condition.is_equality() && !unsure->empty())) return std::nullopt;
  ids->insert(ids->end(), unsure->begin(), unsure->end());
  sort_unique(*ids);
  return ids;
}

/// The records that a range index lacks, and perhaps others. Finding them takes the whole listing, so they
/// are kept for later queries, whatever their range.
std::optional<std::vector<RecordId>> Selection::unranked(const std::string& field) const {
  const std::string question = std::string(1, '\0') + field;  // No path has this byte.
  if (const auto last = cache_->answer_to(question)) {
    if (const auto changed = cache_->changed_since(last->generation)) return merged_ids(last->ids, *changed);
  }
  const FieldCache::Generation generation = cache_->generation();
  std::optional<std::vector<RecordId>> ranked;
  auto unsure = ask_indexes(
      [&](const FieldIndexes& indexes) { return (ranked = indexes.ranked(*caller_, field)).has_value(); });
  if (!unsure || !ranked) return std::nullopt;
  std::ranges::set_difference(source_.ids(), *ranked, std::back_inserter(*unsure));
  sort_unique(*unsure);
  cache_->keep(std::make_shared<const FieldCache::Answer>(question, generation, source_.os->now(), *unsure));
  return unsure;
}

std::optional<std::vector<RecordId>> Selection::in_range(const Condition& condition) const {
  std::optional<std::vector<RecordId>> ids;
  const auto unsure = ask_indexes(
      [&](const FieldIndexes& indexes) { return (ids = indexes.in_range(*caller_, condition)).has_value(); });
  if (!unsure || !ids) return std::nullopt;
  // A record that the index lacks may have an object or array there, and is read.
  const auto others = condition.needs_scalar() ? std::vector<RecordId>() : unranked(condition.field);
  if (!others) return std::nullopt;
  ids->insert(ids->end(), unsure->begin(), unsure->end());
  ids->insert(ids->end(), others->begin(), others->end());
  sort_unique(*ids);
  return ids;
}

/// Without the records that it may be wrong about.
std::optional<FieldIndexes::Ranking> Selection::ranking(const std::string& field) const {
  std::optional<FieldIndexes::Ranking> ranked;
  const auto unsure = ask_indexes(
      [&](const FieldIndexes& indexes) { return (ranked = indexes.ranking(*caller_, field)).has_value(); });
  if (!unsure || !ranked) return std::nullopt;
  for (const RecordId& id : *unsure) ranked->erase(id);
  return ranked;
}

std::vector<RecordId> Selection::candidates(const Filter& filter) const {
  // Equality first: it takes one file, and mostly leaves so few that other indexes are not worth reading.
  std::vector<Condition> conditions = filter.conditions;
  std::erase_if(conditions, [](const Condition& condition) {
    return condition.field == kIdField || !is_top_level_key(condition.field);
  });
  std::ranges::partition(conditions, &Condition::is_equality);
  std::optional<std::vector<RecordId>> ids;
  for (const Condition& condition : conditions) {
    if (ids && ids->size() <= query_limits::kFewCandidates && !condition.is_equality()) break;
    auto listed = condition.needs_scalar() ? holders(condition) : std::nullopt;
    if (!listed) listed = in_range(condition);
    if (listed && ids)
      std::erase_if(*listed, [&](const RecordId& id) { return !std::ranges::binary_search(*ids, id); });
    if (listed) ids = std::move(listed);
  }
  return ids ? std::move(*ids) : source_.ids();
}

std::vector<RecordId> Selection::modified_lately(std::span<const RecordId> ids, const Filter& filter) const {
  std::vector<std::optional<RecordId>> passed(ids.size());
  in_parallel(*caller_, "selecting", source_.os->threads(), ids.size(), [&](std::size_t number, std::size_t) {
    const auto stat = source_.stat(ids[number]);
    if (stat && filter.admits_mtime(stat->mtime, now_)) passed[number] = ids[number];
  });
  std::vector<RecordId> kept;
  for (const auto& id : passed) {
    if (id) kept.push_back(*id);
  }
  return kept;
}

std::vector<RecordId> Selection::in_id_order(std::vector<RecordId> ids, const Query::Stage& stage) const {
  const std::uint64_t wanted =
      std::min<std::uint64_t>(ids.size(), stage.limit ? stage.limit->count : UINT64_MAX);
  const bool from_end = stage.limit && stage.limit->from_end;
  if (from_end) std::ranges::reverse(ids);
  if (const auto fields = stage.filter.fields(); fields.empty() || wanted == 0) {
    ids.resize(wanted);
  } else {
    scan().run(std::exchange(ids, {}), fields, wanted, [&](const RecordId& id, std::span<const Datum> data) {
      if (stage.filter.admits(fields, data) && source_.may_read(*caller_, id)) ids.push_back(id);
      return ids.size() < wanted;
    });
  }
  if (from_end) std::ranges::reverse(ids);
  ids.shrink_to_fit();
  return ids;
}

std::vector<RecordId> Selection::in_field_order(std::vector<RecordId> ids, const Filter& filter,
                                                const Limit& limit) const {
  std::vector<std::string> fields = filter.fields();
  const auto place = static_cast<std::size_t>(std::ranges::find(fields, limit.order) - fields.begin());
  if (place == fields.size()) fields.push_back(limit.order);
  Foremost foremost(limit);
  const auto offer = [&](const RecordId& id, std::span<const Datum> data) {
    const bool passes = filter.admits(fields, data) && source_.may_read(*caller_, id);
    if (passes) foremost.add({data[place], id});
    return passes;
  };
  // Those that a range index has are read from its end, until there are enough.
  if (const auto ranked =
          ids.size() > limit.count && is_top_level_key(limit.order) ? ranking(limit.order) : std::nullopt) {
    std::vector<Foremost::Item> items;
    std::erase_if(ids, [&](const RecordId& id) {
      const auto found = ranked->find(id);
      if (found != ranked->end()) items.emplace_back(Datum::of(found->second), id);
      return found != ranked->end();
    });
    foremost.sort(items);
    std::vector<RecordId> in_order(items.size());
    std::ranges::transform(items, in_order.begin(), &Foremost::Item::second);
    std::uint64_t found = 0;
    auto last = items.begin();
    scan().run(in_order, fields, limit.count, [&](const RecordId& id, std::span<const Datum> data) {
      last = std::ranges::find(last, items.end(), id, &Foremost::Item::second);
      if (offer(id, data) && data[place].value == ranked->at(id)) ++found;
      return found < limit.count;
    });
    if (found == limit.count && found > 0) ids = merged_ids(ids, tied_by_rounding({last, items.end()}));
  }
  scan().run(ids, fields, ids.size(), [&](const RecordId& id, std::span<const Datum> data) {
    offer(id, data);
    return true;
  });
  return foremost.finish();
}

std::vector<RecordId> Selection::select(const Query& query) const {
  std::vector<RecordId> ids = candidates(query.stages.front().filter);
  for (const Query::Stage& stage : query.stages) {
    std::erase_if(ids, [&](const RecordId& id) { return !stage.filter.admits(id, now_); });
    if (!stage.filter.modified_since.empty()) ids = modified_lately(ids, stage.filter);
    ids = stage.limit && stage.limit->order != kIdField
              ? in_field_order(std::move(ids), stage.filter, *stage.limit)
              : in_id_order(std::move(ids), stage);
  }
  return ids;
}

void Selection::for_each_value(const Query& query, const std::string& field,
                               FunctionRef<void(const Scalar&)> visit) const {
  const FieldIndexes* indexes = source_.collection->indexes();
  if (indexes != nullptr && query.selects_all() && source_.pending.empty() && needs_no_check(*caller_) &&
      field != kIdField && is_top_level_key(field)) {
    // A float in an index may stand for a long number.
    if (const auto values = indexes->values(*caller_, field);
        values &&
        std::ranges::none_of(*values, [](const Scalar& value) { return float_in(value).has_value(); })) {
      for (const Scalar& value : *values) visit(value);
      return;
    }
  }
  const std::vector<RecordId> ids = select(query);
  if (field == kIdField) {
    for (const RecordId& id : ids) visit(id.text());
    return;
  }
  scan().run(ids, std::span(&field, 1), ids.size(), [&](const RecordId& id, std::span<const Datum> data) {
    if (data[0].kind == Datum::Kind::kScalar && source_.may_read(*caller_, id)) visit(data[0].value);
    return true;
  });
}

std::vector<std::string> Selection::likely_fields() const {
  Query newest;
  newest.add_limit(query_limits::kRecordsSampled, true);
  std::vector<RecordId> ids = select(newest);
  std::erase_if(ids, [&](const RecordId& id) { return !source_.may_read(*caller_, id); });
  std::vector<std::vector<std::string>> names(ids.size());
  source_.read_each(ids, [&](std::size_t number, std::string_view text) {
    names[number] = read_field_names(text, ids[number]);
  });
  if (const FieldIndexes* indexes = source_.collection->indexes()) names.push_back(indexes->fields());
  std::vector<std::string> all = {std::string(kIdField)};
  for (const auto& some : names) all.insert(all.end(), some.begin(), some.end());
  return all;
}

}  // namespace storhfs
