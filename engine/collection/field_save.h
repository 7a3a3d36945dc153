#pragma once

#include "engine/collection/merging.h"
#include "engine/collection/presentation.h"

namespace storhfs {

/// The record that saving `text` as a field's file leaves. The base is an earlier text of that file. Throws
/// ContentError with a place in `text`, and ESTALE if there is no record.
MergedSave merge_field_save(const Presentation& presentation, std::string_view text, const Base& base,
                            const ContentPtr& stored);

/// Whether a writer who has handed over `text` may well go on. Text has no closing bracket to tell by. So
/// this takes a whole line for the end, unless the file has had several.
bool field_text_may_go_on(const Presentation& presentation, std::string_view text, const ContentPtr& stored);

}  // namespace storhfs
