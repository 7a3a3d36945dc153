#include "engine/collection/presentation.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/format/record_fields.h"
#include "engine/json/encoding.h"
#include "engine/json/json_error.h"
#include "engine/json/php_json.h"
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

void require_utf8(std::string_view text) {
  const std::size_t size = valid_utf8_size(text);
  if (size == text.size()) return;
  const std::string_view rest = text.substr(size);
  const bool is_cut_short =
      std::cmp_less(rest.size(), std::countl_one(static_cast<unsigned char>(rest[0]))) && rest.size() < 4 &&
      !rest.ends_with('\n');
  throw ContentError(
      TextPosition::of(text, size),
      fmt::format("the byte {} is not UTF-8; save the file as UTF-8", printable(rest.substr(0, 1))),
      is_cut_short);
}

bool may_be_mended(FunctionRef<void()> check) {
  try {
    check();
    return true;
  } catch (const ContentError& error) {
    return error.unfinished();
  }
}

/// An editor that writes CRLF gives the final newline a CR too.
std::string_view without_final_newline(std::string_view text, std::string_view old_value) {
  if (!text.ends_with('\n')) return text;
  text.remove_suffix(text.ends_with("\r\n") && !old_value.ends_with('\r') ? 2 : 1);
  return text;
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

std::string json_of_field_text(std::string_view text, const RecordField& field, const std::string& name) {
  const auto old = field.value();
  if (!old) return json_or_string(without_final_newline(text, {}));
  if (const auto old_text = old->string()) return quote_json(without_final_newline(text, *old_text));
  try {
    check_jsonc(text, Dialect::kNew);
  } catch (const ContentError& error) {
    throw ContentError(
        error.position(),
        fmt::format("{}; {} is no string, so this file holds JSON", error.problem(), shortened(name)),
        error.unfinished());
  }
  // A line comment at the end must not take in the rest of the record.
  return has_comments(text) ? std::string(without_final_newline(text, {})) + '\n' : without_white_space(text);
}

std::string record_with_field_text(const Presentation& presentation, std::string_view text,
                                   const ContentPtr& stored) {
  require_utf8(text);
  if (!stored) throw Error(ESTALE, "there is no such record, so its field cannot be saved");
  std::string record = stored->read_all();
  if (!is_jsonc(record, Dialect::kStored))
    throw Error(EBADMSG, "the record is corrupt; mend it in its own file first");
  const RecordField field(record, presentation.field());
  const std::string current = presentation.text_of(record).value_or("");
  // A byte-order mark has been dropped from the text, and is part of the value if the value began with one.
  const std::string whole = fmt::format("{}{}", current.starts_with(kUtf8Mark) ? kUtf8Mark : "", text);
  if (!whole.empty() && whole == current) return record;
  return field.set(json_of_field_text(whole, field, presentation.field()));
}

bool field_text_may_go_on(const Presentation& presentation, std::string_view text, const ContentPtr& stored) {
  if (!text.ends_with('\n')) {
    // Only inside brackets does the start of a number or of `true` count as unfinished.
    return !stored || may_be_mended([&] { record_with_field_text(presentation, text, stored); }) ||
           may_be_mended([&] { check_jsonc('[' + std::string(text), Dialect::kNew); });
  }
  if (!stored) return false;
  const std::string record = stored->read_all();
  const RecordField field(record, presentation.field());
  const auto value = field.value();
  if (value && !value->string()) return false;
  return std::ranges::count(text, '\n') > 1 ||
         (value && value->string().value_or("").find('\n') != std::string_view::npos);
}

}  // namespace storhfs
