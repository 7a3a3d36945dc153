#pragma once

#include "engine/collection/presentation.h"
#include "engine/format/record_fields.h"

namespace storhfs {

/// The record that saving `text` as a field's file leaves. Throws ContentError with a place in `text`, and
/// ESTALE if there is no record.
std::string record_with_field_text(const Presentation& presentation, std::string_view text,
                                   const ContentPtr& stored);

/// The value that `text` stands for in the file of `field`, whose name is `name`. Throws ContentError.
std::string json_of_field_text(std::string_view text, const RecordField& field, const std::string& name);

/// Whether a writer who has handed over `text` may well go on. Text has no closing bracket to tell by. So
/// this takes a whole line for the end, unless the file has had several.
bool field_text_may_go_on(const Presentation& presentation, std::string_view text, const ContentPtr& stored);

}  // namespace storhfs
