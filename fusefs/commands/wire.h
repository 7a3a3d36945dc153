#pragma once

#include <variant>

#include "engine/history/entry_codec.h"
#include "engine/history/packing.h"

namespace storhfs {

// How a command has the daemon do its work. The daemon can read the history, and knows from the kernel who
// asks. The command opens one of two unlisted names in `.storhfs/`, and calls Handle::exchange() through an
// ioctl. Each call has a Message. Each reply is a Channel's letter, and text.

/// A directory, for tasks that change nothing.
inline constexpr std::string_view kReadingTasksName = "ask";
/// A file that is opened for writing, which the kernel refuses on a read-only mount.
inline constexpr std::string_view kChangingTasksName = "change";

enum class Channel : char {
  /// A piece of a stream of answers, each packed as a text.
  kAnswers = 'o',
  /// A line for standard error.
  kComplaint = 'e',
  /// What is done, a space, and the total.
  kProgress = 'p',
  /// The task cannot go on without more input.
  kWantsInput = 'i',
  /// The exit status.
  kExit = 'x',
};

struct Message {
  enum class Kind : std::uint8_t {
    kHead,  ///< The first. The daemon reads no other until it has admitted the caller.
    kPieceOfRequest,
    kStep,
    kPieceOfInput,
    kEndOfInput,  ///< With the reason, if the input has ended early.
    kStop,
  };
  /// No other way of speaking to the daemon has started with this byte.
  std::uint8_t zero = 0;
  Kind kind = Kind::kStep;
  std::string text;
  auto fields() { return std::tie(zero, kind, text); }
};

struct RequestHead {
  std::string version;
  std::string name;
  /// All that the request names is at or below this path.
  std::string top;
  auto fields() { return std::tie(version, name, top); }
};

namespace wire {

template <typename Struct>
auto fields_of(Struct& value) -> decltype(value.fields()) {
  return value.fields();
}
inline auto fields_of(Operation& value) {
  return std::tie(value.id, value.started, value.user, value.command);
}

/// Both go over a value's parts in the same order. Any user may have sent what the Reader is given.
struct Writer {
  std::string out;
  void number(std::uint64_t& value, std::size_t size) { pack(out, value, size); }
  void text(std::string& value) { pack_text(out, value); }
  void count(std::uint64_t& value, std::size_t /*item_size*/) { number(value, 4); }
  void entry(HistoryEntry& value) {
    pack_text(out, value.collection);
    pack_text(out, encode_entry(value));
  }
};
struct Reader {
  Unpacker in;
  void number(std::uint64_t& value, std::size_t size) { value = in.number(size); }
  void text(std::string& value) { value = in.text(); }
  void count(std::uint64_t& value, std::size_t item_size) {
    number(value, 4);
    if (value * item_size > (4 * in.left()) + (std::size_t{1} << 20U))
      throw Error(EINVAL, "the request is malformed");
  }
  void entry(HistoryEntry& value) {
    std::string collection(in.text());
    value = decode_entry(in.text(), std::move(collection));
  }
};

template <typename Side, typename Value>
void transfer(Side& side, Value& value);

template <typename Side, typename Item>
void transfer_parts(Side& side, std::optional<Item>& value) {
  bool is_set = value.has_value();
  transfer(side, is_set);
  if (is_set) transfer(side, value ? *value : value.emplace());
}
template <typename Side, typename Item>
void transfer_parts(Side& side, std::vector<Item>& value) {
  std::uint64_t size = value.size();
  side.count(size, sizeof(Item));
  value.resize(size);
  for (Item& item : value) transfer(side, item);
}
template <typename Side, typename First, typename Second>
void transfer_parts(Side& side, std::variant<First, Second>& value) {
  bool is_second = value.index() == 1;
  transfer(side, is_second);
  if (is_second && value.index() == 0) value.template emplace<1>();
  std::visit([&](auto& part) { transfer(side, part); }, value);
}
template <typename Side>
void transfer_parts(Side& side, RecordId& value) {
  std::string text = value.text();
  side.text(text);
  value = RecordId::parse(text).value_or(RecordId());
}
template <typename Side>
void transfer_parts(Side& side, WallTime& value) {
  std::int64_t count = value.time_since_epoch().count();
  transfer(side, count);
  value = WallTime(Duration(count));
}

template <typename Side, typename Value>
void transfer(Side& side, Value& value) {
  if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
    auto number = static_cast<std::uint64_t>(value);
    side.number(number, sizeof value);
    value = static_cast<Value>(number);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    side.text(value);
  } else if constexpr (std::is_same_v<Value, HistoryEntry>) {
    side.entry(value);
  } else if constexpr (requires { fields_of(value); }) {
    std::apply([&](auto&... parts) { (transfer(side, parts), ...); }, fields_of(value));
  } else {
    transfer_parts(side, value);
  }
}

}  // namespace wire

template <typename Value>
std::string packed(Value value) {
  wire::Writer writer;
  wire::transfer(writer, value);
  return std::move(writer.out);
}

/// Throws if the bytes end too soon.
template <typename Value>
Value unpacked(std::string_view bytes) {
  wire::Reader reader{Unpacker(bytes)};
  Value value{};
  wire::transfer(reader, value);
  return value;
}

}  // namespace storhfs
