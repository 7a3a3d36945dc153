#include "fusefs/holds/holdings_codec.h"

#include "engine/util/scope_exit.h"
#include "fusefs/holds/limits.h"

namespace storhfs {
namespace {

constexpr std::string_view kHoldingsFormat = "storhfs-holdings 1";
constexpr std::size_t kWord = 8;

void pack_word(std::string& out, std::int64_t number) {
  pack(out, static_cast<std::uint64_t>(number), kWord);
}
pid_t unpack_pid(Unpacker& in) { return static_cast<pid_t>(in.number(kWord)); }

void pack_session(std::string& out, const SessionId& session) {
  pack_word(out, session.first);
  pack(out, session.second, kWord);
}
SessionId unpack_session(Unpacker& in) { return {unpack_pid(in), static_cast<uid_t>(in.number(kWord))}; }

/// A session whose leader cannot be seen is never seen to end.
bool may_live(const SessionId& session, const std::set<pid_t>& living_sessions) {
  return session.first == 0 || living_sessions.contains(session.first);
}

void pack_digests(std::string& out, const FieldValues& values) {
  pack(out, values.digests.size(), kWord);
  for (const auto& [field, digest] : values.digests) {
    pack(out, field, kWord);
    pack(out, digest, kWord);
  }
}

void unpack_digests(Unpacker& in, FieldValues& values) {
  for (std::uint64_t left = in.number(kWord); left > 0; --left) {
    const std::uint64_t field = in.number(kWord);
    values.digests[field] = in.number(kWord);
  }
}

/// What both kinds of hold have.
template <typename Hold>
void pack_versions(std::string& out, const Hold& hold) {
  std::vector<std::string> texts;
  std::optional<DroppedVersion> dropped = hold.dropped;
  try {
    for (const HeldVersion& version : hold.versions) texts.push_back(version.content()->read_all());
  } catch (const Error&) {
    texts.clear();  // A large version is held as an open file, which may have gone stale.
    dropped.emplace();
  }
  pack(out, texts.size(), kWord);
  for (std::size_t number = 0; number < texts.size(); ++number) {
    const FileStat stat = hold.versions[number].content()->stat();
    pack(out, stat.inode, kWord);
    pack_time(out, stat.mtime);
    pack_time(out, stat.steady_ctime());
    pack_text(out, hold.versions[number].state);
    pack_text(out, texts[number]);
  }
  pack(out, dropped.has_value(), 1);
  pack(out, dropped.value_or(DroppedVersion()).stamp, kWord);
  pack_time(out, dropped.value_or(DroppedVersion()).unchanged_since);
}

template <typename Hold>
void unpack_versions(Unpacker& in, Hold& hold) {
  for (std::uint64_t left = in.number(kWord); left > 0; --left) {
    const FileStat stat{.inode = in.number(kWord), .mtime = in.time(), .ctime = in.time()};
    std::string state(in.text());
    hold.versions.push_back(
        HeldVersion::of(std::make_shared<Content>(stat, std::string(in.text())), std::move(state)));
  }
  const bool has_dropped = in.number(1) != 0;
  const DroppedVersion dropped{in.number(kWord), in.time()};
  if (has_dropped) hold.dropped = dropped;
}

void pack_hold(std::string& out, const ProcessHold& hold) {
  pack_versions(out, hold);
  pack(out, hold.start == ProcessHold::Start::kOwnSave, 1);
  pack(out, hold.backs_up, 1);
  for (const FieldValues* values : {&hold.fields.own, &hold.fields.warned, &hold.fields.by_descendants})
    pack_digests(out, *values);
}

void unpack_hold(Unpacker& in, ProcessHold& hold) {
  unpack_versions(in, hold);
  hold.start = in.number(1) != 0 ? ProcessHold::Start::kOwnSave : ProcessHold::Start::kOpen;
  hold.backs_up = in.number(1) != 0;
  for (FieldValues* values : {&hold.fields.own, &hold.fields.warned, &hold.fields.by_descendants})
    unpack_digests(in, *values);
}

void pack_hold(std::string& out, const SessionHold& hold) {
  pack_versions(out, hold);
  pack_digests(out, hold.written);
  pack_digests(out, hold.written_since_open);
  pack(out, hold.written_stamp, kWord);
  SessionHold removed;
  if (hold.removed && hold.removed->has_happened()) removed.versions.push_back(hold.removed->version);
  pack_versions(out, removed);
}

void unpack_hold(Unpacker& in, SessionHold& hold) {
  unpack_versions(in, hold);
  unpack_digests(in, hold.written);
  unpack_digests(in, hold.written_since_open);
  hold.written_stamp = in.number(kWord);
  SessionHold removed;
  unpack_versions(in, removed);
  if (!removed.versions.empty()) hold.removed = {removed.versions.front(), {.pid = -1}};
}

}  // namespace

template <typename Hold>
void HoldingsCodec::pack_table(std::string& out, const HoldTable<Hold>& table) {
  pack(out, table.entries_.size(), kWord);
  for (const auto& entry : table.entries_) {
    pack(out, static_cast<std::uint64_t>(entry.key), kWord);
    pack_hold(out, entry.hold);
  }
  pack(out, table.stamps_.size(), kWord);
  for (const auto& [key, stamp] : table.stamps_) {
    pack(out, static_cast<std::uint64_t>(key), kWord);
    pack(out, stamp, kWord);
  }
  pack(out, table.has_lost_stamps_, 1);
  pack_time(out, table.began_);
}

template <typename Hold>
void HoldingsCodec::unpack_table(Unpacker& in, HoldTable<Hold>& table, std::uint64_t& total) {
  total -= table.bytes();
  const ScopeExit count([&] { total += table.bytes(); });
  for (std::uint64_t left = in.number(kWord); left > 0; --left)
    table.change(HoldKey{in.number(kWord)}, [&](Hold& hold) { unpack_hold(in, hold); });
  const std::uint64_t stamps = in.number(kWord);
  // They come in the order of their buckets, and would pile up in a smaller table.
  table.stamps_.reserve(std::min<std::uint64_t>(stamps, hold_limits::kMostStamps));
  for (std::uint64_t left = stamps; left > 0; --left) {
    const HoldKey key{in.number(kWord)};
    table.stamps_[key] = in.number(kWord);
  }
  table.has_lost_stamps_ = in.number(1) != 0;
  table.began_ = in.time();
}

// The format's name, the pid and start of each process, the id of each session; and then their holds.
std::string HoldingsCodec::encode(Holdings& holdings) {
  const std::set<pid_t> living = living_sessions();
  const Lock lock(holdings.mutex_);
  holdings.file_open_locked();
  std::string head;
  std::string body;
  for (const auto& [id, process] : holdings.processes_) {
    if (process->is_anonymous() || process->holds.records() == 0 || has_exited(id)) continue;
    pack_word(head, id.pid);
    pack(head, id.started, kWord);
    pack_session(body, process->session->id);
    pack_table(body, process->holds);
  }
  pack_word(head, 0);
  for (const auto& [id, session] : holdings.sessions_) {
    if (session->holds.records() == 0 || !may_live(id, living)) continue;
    pack_session(head, id);
    pack_table(body, session->holds);
  }
  std::string out;
  pack_text(out, kHoldingsFormat);
  pack_text(out, head);
  return body.empty() ? "" : out + body;
}

void HoldingsCodec::decode(std::string_view bytes, Holdings& holdings) {
  Unpacker body(bytes);
  if (body.text() != kHoldingsFormat) throw Error(EIO, "it is of another format");
  Unpacker head(body.text());
  const Lock lock(holdings.mutex_);
  for (pid_t pid = unpack_pid(head); pid != 0; pid = unpack_pid(head)) {
    ProcessFacts facts = process_of(pid);
    facts.id = {pid, head.number(kWord)};
    HoldTable<ProcessHold>& table = holdings.enter(std::move(facts), unpack_session(body))->holds;
    unpack_table(body, table, holdings.bytes_);
  }
  while (head.left() > 0) {
    HoldTable<SessionHold>& table = holdings.enter(unpack_session(head))->holds;
    unpack_table(body, table, holdings.bytes_);
  }
}

bool HoldingsCodec::is_needed(std::string_view start, const std::set<pid_t>& living_sessions) {
  try {
    Unpacker body(start);
    if (body.text() != kHoldingsFormat) return true;
    Unpacker head(body.text());
    for (pid_t pid = unpack_pid(head); pid != 0; pid = unpack_pid(head)) {
      if (!has_exited({pid, head.number(kWord)})) return true;
    }
    while (head.left() > 0) {
      if (may_live(unpack_session(head), living_sessions)) return true;
    }
    return false;
  } catch (const Error&) {
    return true;  // Thousands of them.
  }
}

}  // namespace storhfs
