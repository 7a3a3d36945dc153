#include "engine/os/process.h"

#include "engine/os/limits.h"
#include "engine/util/text.h"

#include <fmt/format.h>
#include <unistd.h>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <array>
#include <charconv>
#include <csignal>
#include <filesystem>
#include <fstream>
#include "engine/os/accounts.h"
#include "engine/util/error.h"
#include "engine/util/unique_fd.h"

namespace storhfs {

namespace {

/// As much as the callers need, or nothing if the thread is gone.
std::string start_of_proc_file(pid_t thread, std::string_view name) {
  const UniqueFd file(::open(fmt::format("/proc/{}/{}", thread, name).c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 4096> bytes{};
  const ssize_t size = file ? ::read(file.get(), bytes.data(), bytes.size()) : 0;
  return {bytes.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

/// A thread's /proc/PID/stat.
class ProcStat {
 public:
  // As proc(5) numbers them.
  enum Field : std::uint8_t {
    kParent = 4,
    kSession = 6,
    kFlags = 9,
    kThreads = 20,
    kStarted = 22,
    kExitCode = 52
  };

  explicit ProcStat(pid_t thread) : text_(start_of_proc_file(thread, "stat")) {}

  [[nodiscard]] bool is_known() const { return text_.rfind(')') != std::string::npos; }
  [[nodiscard]] bool is_zombie() const { return text_.compare(text_.rfind(')'), 3, ") Z") == 0; }

  /// It may hold anything, brackets too.
  [[nodiscard]] std::string command() const {
    const std::size_t start = text_.find('(') + 1;
    return text_.substr(start, text_.rfind(')') - start);
  }
  [[nodiscard]] std::uint64_t number(Field field) const {
    const auto fields = split(std::string_view(text_).substr(std::min(text_.rfind(')'), text_.size())), ' ');
    std::uint64_t value = 0;
    if (const std::size_t place = field - 2U; place < fields.size())
      std::from_chars(fields[place].begin(), fields[place].end(), value);
    return value;
  }

 private:
  std::string text_;
};

pid_t leader_of(pid_t thread) {
  // Mostly it is the first thread, and asking so is much faster than reading its status.
  if (::syscall(SYS_tgkill, thread, thread, 0) == 0) return thread;
  constexpr std::string_view kLabel = "\nTgid:\t";
  const std::string status = start_of_proc_file(thread, "status");
  const std::size_t label = status.find(kLabel);
  if (label == std::string::npos) return thread;
  const std::string_view rest = std::string_view(status).substr(label + kLabel.size());
  return parse_number<pid_t>(rest.substr(0, rest.find('\n'))).value_or(thread);
}

}  // namespace

ProcessFacts process_of(pid_t thread) {
  if (thread <= 0) return {};
  ProcStat stat(thread);
  const pid_t leader = stat.number(ProcStat::kThreads) > 1 ? leader_of(thread) : thread;
  if (leader != thread) stat = ProcStat(leader);
  if (!stat.is_known()) return {{thread}};
  return {{leader, stat.number(ProcStat::kStarted)},
          static_cast<pid_t>(stat.number(ProcStat::kParent)),
          stat.command(),
          static_cast<pid_t>(stat.number(ProcStat::kSession))};
}

std::vector<ProcessId> ancestors_in_session(const ProcessFacts& process) {
  std::vector<ProcessId> ancestors;
  for (ProcessFacts next = process;
       next.id.pid != next.session && ancestors.size() < os_limits::kMostAncestors;) {
    next = process_of(next.parent);
    if (next.id.pid == 0 || next.session != process.session) break;
    ancestors.push_back(next.id);
  }
  return ancestors;
}

std::set<pid_t> living_sessions() {
  namespace files = std::filesystem;
  std::set<pid_t> sessions;
  std::error_code gone;
  for (files::directory_iterator at("/proc", gone); !gone && at != files::directory_iterator();
       at.increment(gone)) {
    if (const auto pid = parse_number<pid_t>(at->path().filename().string())) sessions.insert(::getsid(*pid));
  }
  return sessions;
}

ProcessName ProcessName::of(pid_t thread) {
  struct stat directory{};
  if (::stat(fmt::format("/proc/{}", thread).c_str(), &directory) != 0) return {thread, "?", "?"};
  return of(thread, directory.st_uid);
}

ProcessName ProcessName::of(pid_t thread, uid_t user) {
  const ProcessFacts facts = process_of(thread);
  return {facts.id.pid, printable(facts.command), printable(name_of_user(user))};
}

std::string ProcessName::text() const { return fmt::format("{} (pid {}, user {})", command, pid, user); }

bool has_ended(pid_t process) { return ::kill(process, 0) != 0 && errno == ESRCH; }

bool has_exited(ProcessId process) {
  const ProcStat stat(process.pid);
  if (!stat.is_known()) return has_ended(process.pid);
  return stat.number(ProcStat::kStarted) != process.started ||
         (stat.is_zombie() && stat.number(ProcStat::kThreads) <= 1);
}

bool same_process(pid_t left, pid_t right) {
  if (left <= 0 || right <= 0) return false;
  return left == right || ::access(fmt::format("/proc/{}/task/{}", left, right).c_str(), F_OK) == 0;
}

bool is_nfs_server(pid_t thread) {
  constexpr unsigned kOfTheKernel = 0x200000;
  const ProcStat stat(thread);
  return (stat.number(ProcStat::kFlags) & kOfTheKernel) != 0 && stat.command() == "nfsd";
}

bool is_being_killed(pid_t thread) {
  constexpr unsigned kExiting = 0x4;
  constexpr unsigned kSignalBits = 0x7f;
  const ProcStat stat(thread);
  return (stat.number(ProcStat::kFlags) & kExiting) != 0 &&
         (stat.number(ProcStat::kExitCode) & kSignalBits) != 0;
}

// By fdinfo, since a stat of the descriptor would be a request to our own mount.
bool has_open(pid_t thread, std::uint64_t inode) {
  namespace files = std::filesystem;
  const std::string wanted = fmt::format("ino:\t{}", inode);
  std::error_code gone;
  for (files::directory_iterator at(fmt::format("/proc/{}/fdinfo", thread), gone);
       !gone && at != files::directory_iterator(); at.increment(gone)) {
    std::ifstream facts(at->path());
    for (std::string line; std::getline(facts, line);) {
      if (line == wanted) return true;
    }
  }
  return false;
}

void for_each_held_file(FunctionRef<void(pid_t, const std::string&, const std::string&)> visit) {
  namespace files = std::filesystem;
  std::error_code gone;  // Processes come and go, and not all are ours to look at.
  const auto entries_of = [&](const files::path& directory) {
    std::vector<files::path> paths;
    for (files::directory_iterator at(directory, gone); !gone && at != files::directory_iterator();
         at.increment(gone))
      paths.push_back(at->path());
    return paths;
  };
  const files::path self = files::read_symlink("/proc/self", gone);
  for (const files::path& process : entries_of("/proc")) {
    const auto pid = parse_number<pid_t>(process.filename().string());
    if (!pid || process.filename() == self) continue;
    std::vector<files::path> links = entries_of(process / "fd");
    links.push_back(process / "cwd");
    for (const files::path& link : links) visit(*pid, link, files::read_symlink(link, gone));
  }
}

void require_proc() {
  if (::access("/proc/self/fd", F_OK) != 0)
    throw Error(ENOENT, "/proc is not mounted, and storhfs needs it; run: mount -t proc proc /proc");
}

bool proc_is_of_our_namespace() {
  std::error_code missing;
  return std::filesystem::read_symlink("/proc/self", missing) == std::to_string(::getpid());
}

bool has_fatal_signal_pending(pid_t thread) {
  const std::string status = start_of_proc_file(thread, "status");
  const auto signals = [&](std::string_view label) {
    std::uint64_t set = 0;
    if (const std::size_t at = status.find(label); at != std::string::npos) {
      const std::string_view digits = std::string_view(status).substr(at + label.size());
      std::from_chars(digits.begin(), digits.end(), set, 16);
    }
    return set;
  };
  std::uint64_t harmless = signals("\nSigBlk:\t") | signals("\nSigIgn:\t") | signals("\nSigCgt:\t");
  for (const int signal : {SIGCHLD, SIGCONT, SIGURG, SIGWINCH, SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU})
    harmless |= std::uint64_t{1} << static_cast<unsigned>(signal - 1);
  return ((signals("\nSigPnd:\t") | signals("\nShdPnd:\t")) & ~harmless) != 0;
}

}  // namespace storhfs
