#include "engine/json/object_fields.h"

namespace storhfs {

ObjectFields::ObjectFields(JsonValue object) : last_gap_{object.span().begin + 1, object.span().end - 1} {
  std::vector<Field> members;
  for (const JsonMember& member : object.members()) {
    const TextSpan gap{last_gap_.begin, member.key_span.begin};
    if (!members.empty()) members.back().gap_after = gap;
    last_gap_.begin = member.value.span().end;
    places_[member.key] = members.size();
    members.push_back({member.key, member.key_span, member.value, gap, {last_gap_.begin, last_gap_.begin}});
  }
  for (std::size_t number = 0; number < members.size(); ++number) {
    std::size_t& place = places_.at(members[number].key);
    if (place != number) continue;
    place = fields_.size();
    fields_.push_back(members[number]);
  }
}

const ObjectFields::Field* ObjectFields::find(std::string_view key) const {
  const auto found = places_.find(key);
  return found == places_.end() ? nullptr : &fields_[found->second];
}

}  // namespace storhfs
