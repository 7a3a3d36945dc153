#include "tests/support/fuzz_targets.h"

#include <sys/mman.h>
#include "engine/documents/index/index_manifest.h"
#include "engine/documents/index/index_update.h"
#include "engine/durable/journal.h"
#include "engine/format/envelope.h"
#include "engine/format/framed_line.h"
#include "engine/format/log_manifest.h"
#include "engine/format/record_data.h"
#include "engine/history/chapter.h"
#include "engine/history/reversal.h"
#include "engine/json/compact.h"
#include "engine/json/encoding.h"
#include "engine/json/json_merge.h"
#include "engine/store/engines.h"
#include "engine/store/import_row.h"
#include "engine/util/hash.h"
#include "engine/util/text.h"
#include "fusefs/cli/mount_options.h"
#include "fusefs/tasks/change_text.h"
#include "fusefs/tasks/task_wire.h"
#include "fusefs/views/spelling.h"
#include "tests/support/json_spans.h"

namespace storhfs::test {
namespace {

constexpr std::string_view kFuzzId = "018bcfe5-6800-7000-8000-2d5dba6274da";

void holds(bool property, const char* name) {
  if (!property) throw std::logic_error(name);
}

/// Whether `parse` took the input. Any refusal must be an Error that fits on a line.
bool accepts(FunctionRef<void()> parse) {
  try {
    parse();
    return true;
  } catch (const Error& error) {
    holds(std::string_view(error.what()).size() > 3, "a refusal has a reason");
    holds(printable(error.what()).find('\n') == std::string::npos, "a reason is one line");
    return false;
  }
}

void fuzz_record(std::string_view input) {
  const RecordId id = RecordId::parse(kFuzzId).value_or(RecordId());
  const IndexDefinitions wanted = {{"a"}, {"b"}, {"c", true, true}};
  holds(to_strict_json(input, Dialect::kNew).size() == input.size(), "offsets are kept");
  const bool stored =
      accepts([&] { IndexEntries::of(parse_record(input, id, Dialect::kStored, wanted), wanted); });
  if (!accepts([&] { parse_record(input, id, Dialect::kNew, wanted); })) return;
  holds(stored, "what is saved can be read");
  // Early refusal rests on this.
  const std::string_view start =
      input.substr(0, input.size() * (static_cast<unsigned char>(input.back()) % 16 + 1) / 17);
  try {
    parse_record(start, id, Dialect::kNew, wanted);
  } catch (const ContentError& error) {
    holds(error.unfinished(), "the start of a good record is only unfinished");
  }
}

void fuzz_encoding(std::string_view input) {
  accepts(
      [&] { holds(to_plain_utf8(std::string(input)).size() <= 2 * input.size(), "conversion is bounded"); });
}

void fuzz_description(std::string_view input) {
  Description description;
  if (!accepts([&] { description = Description::parse(input); })) return;
  holds(Description::parse(description.text()).indexes == description.indexes, "a description reads back");
}

void fuzz_manifest(std::string_view input) {
  IndexDefinitions definitions;
  if (!accepts([&] { definitions = parse_index_manifest(input); })) return;
  holds(parse_index_manifest(index_manifest_text(definitions)) == definitions, "a manifest reads back");
}

void fuzz_id_list(std::string_view input) {
  const auto list = IdListText::parse(input);
  if (!list) return;
  const std::string text = list->text();
  holds(IdListText::parse(text).value_or(IdListText()).ids == list->ids, "an id list reads back");
}

void fuzz_range_line(std::string_view input) {
  const auto line = RangeLine::parse(input);
  if (line)
    holds(RangeLine::parse(line->text()).value_or(RangeLine()).text() == line->text(),
          "a range line reads back");
}

void fuzz_framed_line(std::string_view input) {
  if (const auto payload = unframe_line(input))
    holds(checksum_before(*payload) == xxh32(*payload), "the checksum is the payload's");
  if (const auto joined = find_joined_line(input))
    holds(unframe_line(input.substr(*joined)).has_value(), "a joined line is good");
  if (input.ends_with('\r')) return;
  const std::string line = frame_line(input);
  holds(unframe_line(std::string_view(line).substr(0, line.size() - 1)) == input, "a framed line reads back");
}

void fuzz_ledger_line(std::string_view input) {
  Os os;
  const Directory unused(File(os, UniqueFd(), ""));
  for (const Engine engine : {Engine::kLog, Engine::kQueue}) {
    const auto effect = traits_of(engine).make_format(unused, "")->parse(input);
    if (!effect || !effect->data) continue;
    holds(*effect->data == kEmptyData || input.find(*effect->data) != std::string_view::npos,
          "data is part of the line");
    holds(effect->data->ends_with('}') || effect->data->ends_with(']'), "data is an object or an array");
  }
  if (const auto envelope = Envelope::parse(input, "data"))
    holds(accepts([&] { compact_json(envelope->data, Dialect::kLine); }), "data is JSON");
}

void fuzz_log_manifest(std::string_view input) {
  std::optional<LogManifest> manifest;
  if (!accepts([&] { manifest.emplace(std::string(input)); }) || !manifest) return;
  for (const LedgerFile& file : manifest->segments())
    holds(file.path.find('/') == std::string::npos, "segments stay inside");
  holds(manifest->rolled({}, manifest->next_number()).segments().size() == manifest->segments().size() + 1,
        "a roll adds one");
}

void fuzz_compact(std::string_view input) {
  std::string compact;
  if (!accepts([&] { compact = compact_json(input, Dialect::kNew); })) return;
  holds(compact_json(compact, Dialect::kLine) == compact, "the compact form is strict, and final");
}

void fuzz_json_tree(std::string_view input) {
  for (const Dialect dialect : {Dialect::kNew, Dialect::kStored, Dialect::kExported, Dialect::kLine}) {
    JsonVisitor nobody;
    const bool is_json = accepts([&] { walk_jsonc(input, dialect, nobody); });
    holds(accepts([&] { check_json_spans(input, dialect); }) == is_json,
          "the tree takes what the walk takes");
    const JsonTree start = JsonTree::up_to_error(input, dialect);
    for (const JsonValue value : start.root().values())
      holds(value.span().end <= input.size(), "what came before an error is inside the text");
  }
}

void fuzz_journal(std::string_view input) {
  accepts([&] { Journal::parse(input, "journal"); });
  IndexIntent intent;
  if (accepts([&] { intent = IndexIntent::parse(input); })) {
    holds(IndexIntent::parse(intent.text()).lists == intent.lists, "an intent reads back");
  }
}

void fuzz_id(std::string_view input) {
  if (const auto id = RecordId::from_file_name(input)) holds(id->file_name() == input, "an id reads back");
}

void fuzz_options(std::string_view input) {
  MountOptions options;
  if (accepts([&] { apply_mount_options(options, input); })) {
    holds(std::has_single_bit(options.filesystem.cache.shards), "shards are a power of two");
  }
}

void fuzz_import_row(std::string_view input) {
  ImportRow row;
  if (!accepts([&] { row = ImportRow::parse(input); })) return;
  holds(compact_json(row.data, Dialect::kNew) == row.data, "a row's data is compact JSON");
  const RecordId id = RecordId::make({}, 0, 0);
  const std::array<std::string, 2> fields = {"a", "0"};
  std::vector<Datum> data;
  if (accepts([&] { data = read_data(record_line(id, row.data), id, fields); }))
    holds(std::is_lt(compare(data[0], data[1])) == std::is_gt(compare(data[1], data[0])),
          "the order is the same both ways");
}

void fuzz_view_name(std::string_view input) {
  accepts([&] { parse_moment(input.substr(0, input.find('\0'))); });  // No file name has one.
  const Datum text = Datum::of(std::string(input));
  if (const auto name = spell_value(text.value))
    holds(Condition{"f", Operator::kEq, parse_operands(*name, Operator::kEq)}.matches(text),
          "a listed value finds itself");
}

/// Three texts, with a | between them.
void fuzz_merge(std::string_view input) {
  const auto texts = split(input, '|');
  MergedJson merged;
  if (texts.size() != 3 || !accepts([&] {
        for (const std::string_view text : texts) std::ignore = JsonTree(text, Dialect::kStored);
      }))
    return;
  holds(accepts([&] { merged = merge_json(texts[0], texts[1], texts[2]); }), "whole texts merge");
  holds(accepts([&] { std::ignore = JsonTree(merged.text, Dialect::kStored); }), "a merge gives JSON");
  if (diff_json(texts[0], texts[2]).empty())
    holds(diff_json(merged.text, texts[1]).empty(), "without another change, the edit stands");
}

HistoryEntry seed_entry() {
  const RecordId id = RecordId::parse(kFuzzId).value_or(RecordId());
  return {.engine = Engine::kQueue,
          .id = id,
          .before = RecordImage{R"({"data":{"a":1}})", "pending", {1, 2, 0640, {{{1, 6, 0}}}}},
          .after = RecordImage{R"({"data":{"a":"b"}})", "done"},
          .provenance = {std::make_shared<Operation>(Operation{.command = "sed"}), "c", {WallTime()}},
          .directories = {{0, 0, 0755}}};
}

void fuzz_history_entry(std::string_view input) {
  HistoryEntry entry;
  if (!accepts([&] { entry = decode_entry(input, "c"); })) return;
  const std::string again = encode_entry(entry);
  holds(encode_entry(decode_entry(again, "c")) == again, "an entry reads back");
  holds(diff_text(entry, Colour::kPlain).find('\x1b') == std::string::npos, "a diff cannot steer a terminal");
  std::ignore = json_text(diff_json_of(entry)) + json_text(change_json(entry)) +
                time_text(entry.provenance.operation->started);
  std::ignore = entry.shows_in(entry.before);
  accepts([&] { reversed(entry, entry.before, OnLaterChange::kForce); });
}

/// Each piece between two | is a frame's type and payload, or else bytes as they are. No fuzzer would find
/// the checksums by itself.
void fuzz_history_chapter(std::string_view input) {
  Os os;
  const Chapter chapter =
      Chapter::start(File(os, UniqueFd(::memfd_create("chapter", MFD_CLOEXEC)), "chapter"), "c");
  std::string bytes;
  for (const std::string_view piece : split(input, '|')) {
    if (piece.find_first_of("CEVI") == 0) {
      chapter.add_frame(bytes, static_cast<FrameType>(piece.front()), piece.substr(1));
    } else {
      bytes += piece;
    }
  }
  chapter.file().write_at(input.starts_with(kHistoryTag.front()) ? 0 : chapter.header_size(), bytes);
  accepts([&] {
    const Chapter read(File(os, UniqueFd(::dup(chapter.file().fd())), "chapter"));
    ChapterContents contents;
    read.read_on(contents);
    holds(contents.verdicts_end <= contents.end && contents.end <= read.file().stat().size,
          "frames are in the file");
    for (const auto& places :
         {contents.confirmed, contents.doubtful, read.index().value_or(std::vector<EntryPlace>())}) {
      for (const EntryPlace& place : places) accepts([&] { std::ignore = read.entry_at(place); });
    }
  });
}

std::string seed_chapter() {
  std::string offset;
  pack(offset, kHistoryTag.size() + 8 + Chapter::kFrameHeaderSize + 1, 8);
  std::string index;
  EntryHead::of(seed_entry()).pack_into(index);
  index += offset;
  pack(index, Chapter::kFrameHeaderSize + index.size() + 8, 8);
  return 'E' + encode_entry(seed_entry()) + "|V" + offset + "|\xffSH|I" + index;
}

void fuzz_task_request(std::string_view input) {
  const std::string bytes = TaskRequest::parse(input).bytes();
  holds(TaskRequest::parse(bytes).bytes() == bytes, "a request reads back");
}

}  // namespace

std::vector<FuzzTarget> fuzz_targets() {
  const std::string id(kFuzzId);
  const std::string framed = frame_line("{}");
  return {
      {"record", fuzz_record,
       R"({"id":")" + id +
           R"(",/*é*/"data":{"a":-1.5e3,"b":"\ud83d\ude80é","c":null,"d":[1,{},true,],}} // x)"},
      {"encoding", fuzz_encoding, std::string("\xff\xfe{\0=\xd8\x80\xde}\0", 10)},
      {"description", fuzz_description,
       R"({"engine":"doc","indexes":[{"field":"a","unique":true,"range":false}]})"},
      {"manifest", fuzz_manifest, R"({"fields":[{"field":"a","unique":true},{"field":"b","range":true}]})"},
      {"id_list", fuzz_id_list, R"({"field":"a","key":"n","count":1,"value":null,"ids":[")" + id + "\"]}\n"},
      {"range_line", fuzz_range_line,
       R"({"key":"z-n","value":1.5,"count":1,"ids":[")" + id + R"("],"remove":[]})"},
      {"framed_line", fuzz_framed_line, framed.substr(0, framed.size() - 1)},
      {"ledger_line", fuzz_ledger_line,
       R"({"op":"enqueue","id":")" + id + R"(","data":[{}],"payload":{"a":1},"done":true,"ts":1})"},
      {"log_manifest", fuzz_log_manifest,
       R"({"nextSegment":3,"sealed":[{"file":"a","index":"b","compacted":true}],"active":{"file":"seg-2.ndjson"}})"},
      {"compact", fuzz_compact, R"({"a":{"0":1.5e3,"1":[]},"b":"\u2028","a":{},})"},
      {"json_tree", fuzz_json_tree,
       R"(/**/{"a":[1/**/2,-1e999/**/,{},],/* " */"\u0061":"/**/","b":null,} // x)"},
      {"journal", fuzz_journal, "update " + id + " eq/61/n.jsonc " + id},
      {"import_row", fuzz_import_row, R"({"id":")" + id + R"(","data":{"a":[1,{"b":"]"}],"0":[[]]}})"},
      {"view_name", fuzz_view_name, "2026-01-02T10:30:15.250+02:00"},
      {"merge", fuzz_merge,
       R"({"a":1,/*,*/"o":{"x":[],},}|{"o":{"x":{"y":1}} ,"a":1.0}|{"a":2,"a":3,"o":{}} //)"},
      {"history_entry", fuzz_history_entry, encode_entry(seed_entry())},
      {"history_chapter", fuzz_history_chapter, seed_chapter()},
      {"task_request", fuzz_task_request, std::string("command\0undo\0path\0a/b\0force\0\0\0", 30)},
      {"id", fuzz_id, id + ".jsonc"},
      {"options", fuzz_options, R"(ro,cache_size=1M,cache_shards=2,unlink_delay=0.5,fsname=a\,b)"},
  };
}

}  // namespace storhfs::test
