#include "fusefs/tasks/unique_rehearsal.h"

#include <map>

namespace storhfs {
namespace {

using OpenUndos = std::map<RecordId, RecordUndo*>;
using ClaimsOfRecords = std::map<RecordId, std::vector<UniqueClaim>>;

OpenUndos open_ones(std::span<RecordUndo> undos) {
  OpenUndos open;
  for (RecordUndo& undo : undos) {
    if (undo.result == RecordUndo::Result::kOpen && undo.change.id) open[*undo.change.id] = &undo;
  }
  return open;
}

ClaimsOfRecords claims_after(const Caller& caller, const Directory& root, CollectionWriter& engine,
                             const OpenUndos& open) {
  ClaimsOfRecords claims;
  for (const auto& [id, undo] : open) {
    try {
      if (const auto& after = undo->change.after) claims[id] = engine.check(id, after->bytes);
    } catch (const Error& error) {
      undo->fail(caller, root, error);
    }
  }
  return claims;
}

}  // namespace

void refuse_unique_clashes(const Caller& caller, const Directory& root, CollectionWriter& engine,
                           std::span<RecordUndo> undos, FunctionRef<bool(const RecordId&)> is_gone) {
  const OpenUndos open = open_ones(undos);
  const ClaimsOfRecords claims = claims_after(caller, root, engine, open);
  // A record that stays as it is keeps its values. So those that wait for one of them stay too.
  std::vector<RecordId> staying;
  std::multimap<RecordId, std::pair<RecordId, const UniqueClaim*>> waiting;
  const auto refuse = [&](const RecordId& id, const UniqueClaim& claim, const RecordId& holder) {
    if (open.at(id)->result != RecordUndo::Result::kOpen) return;
    open.at(id)->fail(caller, root, claim.clash_with(holder));
    staying.push_back(id);
  };
  for (const auto& [id, undo] : open) {
    if (undo->result != RecordUndo::Result::kOpen) staying.push_back(id);
  }
  std::map<std::pair<std::string, std::string>, RecordId> claimants;
  for (const auto& [id, wanted] : claims) {
    for (const UniqueClaim& claim : wanted) {
      const auto [first, is_first] = claimants.try_emplace({claim.field, claim.key}, id);
      // Of two that want a value, the one that has it keeps it.
      if (!is_first && claim.holder == first->second) refuse(id, claim, first->second);
      if (!is_first && !claim.holder) refuse(first->second, claim, id);
      if (claim.holder && open.contains(*claim.holder)) waiting.emplace(*claim.holder, std::pair(id, &claim));
      if (claim.holder && !open.contains(*claim.holder) && !is_gone(*claim.holder))
        refuse(id, claim, *claim.holder);
    }
  }
  while (!staying.empty()) {
    const RecordId holder = staying.back();
    staying.pop_back();
    for (auto [at, end] = waiting.equal_range(holder); at != end; ++at)
      refuse(at->second.first, *at->second.second, holder);
  }
}

}  // namespace storhfs
