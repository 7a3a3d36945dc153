#include "engine/collection/presentation.h"

#include "engine/collection/field_save.h"
#include "engine/format/record_fields.h"
#include "engine/json/white_space.h"
#include "engine/util/text.h"

namespace storhfs {
namespace {

constexpr std::string_view kFieldSuffix = ".txt";

std::string pretty_text(std::string_view jsonc) {
  auto text = is_jsonc(jsonc, Dialect::kNew) ? indented(jsonc) : std::nullopt;
  return text ? std::move(*text) : std::string(jsonc);
}

std::optional<std::string> field_text(std::string_view record, std::string_view name) {
  try {
    const RecordField field(record, name);
    const auto value = field.value();
    if (!value) return std::nullopt;
    if (const auto text = value->string()) return std::string(*text) + '\n';
    return pretty_text(std::string(field.json()) + '\n');
  } catch (const ContentError&) {
    return std::nullopt;
  }
}

std::string record_of_pretty_text(const std::string& text, const ContentPtr& stored) {
  std::string record = stored ? stored->read_all() : "";
  if (same_but_for_white_space(text, record) && is_jsonc(record, Dialect::kNew)) return record;
  return has_comments(text) || !is_jsonc(text, Dialect::kNew) ? text : without_white_space(text) + '\n';
}

}  // namespace

std::string Presentation::name() const {
  if (is_field()) return ".field/" + field_;
  return is_as_stored() ? "" : ".pretty";
}

std::string Presentation::file_name(const RecordId& id) const {
  return is_field() ? id.text().append(kFieldSuffix) : id.file_name();
}

std::optional<RecordId> Presentation::id_in(std::string_view file_name) const {
  if (!is_field()) return RecordId::from_file_name(file_name);
  if (!file_name.ends_with(kFieldSuffix)) return std::nullopt;
  return RecordId::parse(file_name.substr(0, file_name.size() - kFieldSuffix.size()));
}

std::optional<std::string> Presentation::text_of(std::string_view record) const {
  if (is_field()) return field_text(record, field_);
  return is_as_stored() ? std::string(record) : pretty_text(record);
}

ContentPtr Presentation::content_of(const ContentPtr& record) const {
  if (!record || is_as_stored()) return record;
  auto text = text_of(record->read_all());
  return text ? std::make_shared<Content>(record->stat(), std::move(*text)) : nullptr;
}

std::optional<std::string> Presentation::record_of(const std::string& text, const ContentPtr& stored) const {
  if (is_field()) return record_with_field_text(*this, text, stored);
  return is_as_stored() ? std::nullopt : std::optional(record_of_pretty_text(text, stored));
}

bool Presentation::is_sound(std::string_view text) const {
  return is_field() ? valid_utf8_size(text) == text.size() : is_jsonc(text, Dialect::kNew);
}

std::optional<RecordId> id_in_any_presentation(std::string_view file_name) {
  const auto id = RecordId::from_file_name(file_name);
  return id ? id : Presentation::of_field({}).id_in(file_name);
}

}  // namespace storhfs
