#include "engine/backup/record_order.h"

#include <algorithm>

namespace storhfs {

RecordOrder RecordOrder::of(std::span<const RecordId> ordered) {
  if (std::ranges::is_sorted(ordered)) return {};
  std::vector<RecordId> sorted(ordered.begin(), ordered.end());
  std::ranges::sort(sorted);
  RecordOrder order;
  auto next = sorted.end();
  for (const RecordId& id : ordered) {
    if (next == sorted.end() || *next != id) {
      next = std::ranges::lower_bound(sorted, id);
      order.runs.push_back({id, id});
    }
    order.runs.back().last = *next++;
  }
  return order;
}

std::vector<std::size_t> RecordOrder::arrange(std::span<const RecordId> sorted) const {
  std::vector<bool> is_placed(sorted.size());
  std::vector<std::size_t> placed;
  for (const Run& run : runs) {
    // Ending at one that is placed keeps the cost linear even if the runs overlap.
    for (auto number = static_cast<std::size_t>(std::ranges::lower_bound(sorted, run.first) - sorted.begin());
         number < sorted.size() && sorted[number] <= run.last && !is_placed[number]; ++number) {
      is_placed[number] = true;
      placed.push_back(number);
    }
  }
  std::vector<std::size_t> all;
  for (std::size_t number = 0; number < sorted.size(); ++number) {
    if (!is_placed[number]) all.push_back(number);
  }
  all.insert(all.end(), placed.begin(), placed.end());
  return all;
}

void RecordOrder::pack_into(std::string& out) const {
  pack(out, runs.size(), 4);
  for (const Run& run : runs) {
    pack_id(out, run.first);
    pack_id(out, run.last);
  }
}

RecordOrder RecordOrder::unpack(Unpacker& in) {
  RecordOrder order;
  for (std::uint32_t left = in.small_number(); left > 0; --left)
    order.runs.push_back({unpack_id(in), unpack_id(in)});
  return order;
}

void pack_id(std::string& out, const RecordId& id) {
  out.append(reinterpret_cast<const char*>(id.bytes().data()), id.bytes().size());
}

RecordId unpack_id(Unpacker& in) {
  const auto id = RecordId::from_bytes(std::as_bytes(std::span(in.bytes(sizeof(RecordId)))));
  if (!id) throw Error(EIO, "an id is damaged");
  return *id;
}

}  // namespace storhfs
