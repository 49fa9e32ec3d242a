#include "mtbench/base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <thread>

#include "mtbench/base/text.h"

namespace mtbench {
namespace {

void AddEffortOf(pid_t pid, ProcessEffort& effort) {
  if (const std::optional<ProcessStat> stat = ProcessStat::Read(pid))
    effort.cpu += stat->cpu + stat->cpu_of_ended_children;
  // Asynchronous I/O shows only in the counters of the disk, and cached I/O only in the others.
  std::ifstream io(fmt::format("/proc/{}/io", pid));
  std::string counter;
  for (uint64_t count = 0; io >> counter >> count;) {
    if (IsOneOf(counter, {"rchar:", "wchar:", "read_bytes:", "write_bytes:"}))
      effort.bytes += count;
  }
  std::ifstream children(fmt::format("/proc/{0}/task/{0}/children", pid));
  for (pid_t child = 0; children >> child;) AddEffortOf(child, effort);
}

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Failure("cannot make a pipe: {}", ErrnoText());
    read_end = FileDescriptor(ends[0]);
    write_end = FileDescriptor(ends[1]);
  }

  FileDescriptor read_end;
  FileDescriptor write_end;
};

std::vector<char*> CStrings(Strings& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::ranges::transform(strings, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

Strings EnvironmentWith(const Strings& additions) {
  Strings variables = additions;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const std::string_view name = variable.substr(0, variable.find('=') + 1);
    const auto replaces = [&](const std::string& added) { return added.starts_with(name); };
    if (std::ranges::none_of(additions, replaces)) variables.emplace_back(variable);
  }
  return variables;
}

// `installed` is relative to the program, and `in_source` to the source tree.
fs::path FindShipped(const fs::path& installed, const fs::path& in_source) {
  const fs::path here = fs::canonical("/proc/self/exe").parent_path();
  for (const fs::path& file :
       {here / installed, here / ".." / in_source, MTBENCH_SOURCE / in_source}) {
    if (IsReadable(file)) return file.lexically_normal();
  }
  throw Refusal(
      "cannot find {} or {}; run mtbench from its checkout, or install it with `cmake --install`",
      in_source.string(), installed.string());
}

}  // namespace

Duration FromTicks(uint64_t ticks) {
  return Duration(1s) / sysconf(_SC_CLK_TCK) * static_cast<int64_t>(ticks);
}

std::optional<ProcessStat> ProcessStat::Read(pid_t pid) {
  return Parse(ReadFile(fmt::format("/proc/{}/stat", pid), 4 * kKiB).value_or(""));
}

std::optional<ProcessStat> ProcessStat::Parse(std::string_view line) {
  // The second field is a name in parentheses, which may hold any character.
  const Strings rest = Split(line.substr(line.rfind(')') + 1), ' ');
  if (rest.size() < 21) return std::nullopt;
  // By its number in proc(5).
  const auto field = [&](size_t number) { return NumberIn(rest[number - 2]); };
  constexpr uint64_t kKernelThreadFlag = 0x00200000;
  return ProcessStat{.parent = static_cast<pid_t>(field(4)),
                     .is_kernel_thread = (field(9) & kKernelThreadFlag) != 0,
                     .cpu = FromTicks(field(14) + field(15)),
                     .cpu_of_ended_children = FromTicks(field(16) + field(17)),
                     .started = FromTicks(field(22))};
}

ProcessEffort ProcessEffort::Of(const std::vector<pid_t>& pids) {
  ProcessEffort effort;
  for (const pid_t pid : pids) AddEffortOf(pid, effort);
  return effort;
}

bool ProcessEffort::IsProgressFrom(const ProcessEffort& earlier, Duration period) const {
  constexpr int kIdleCpuPercent = 3;
  constexpr uint64_t kIdleBytes = 32 * kKiB;
  // The sums fall when a process ends, which is progress too.
  return cpu < earlier.cpu || bytes < earlier.bytes ||
         cpu - earlier.cpu > period * kIdleCpuPercent / 100 || bytes - earlier.bytes > kIdleBytes;
}

bool Watchdog::HasStalled() {
  const Clock::time_point now = Clock::now();
  if (now - last_look_ < patience_ / 10) return false;
  last_look_ = now;
  if (const ProcessEffort effort = ProcessEffort::Of(pids_);
      effort.IsProgressFrom(at_last_progress_, patience_)) {
    at_last_progress_ = effort;
    last_progress_ = now;
  }
  return now - last_progress_ >= patience_;
}

Process::Process(const Command& command) : end_signal_(command.end_signal) {
  Strings arguments = command.arguments;
  Strings environment = EnvironmentWith(command.environment);
  const std::vector<char*> argv = CStrings(arguments);
  const std::vector<char*> envp = CStrings(environment);
  const std::string exec_failed = fmt::format("cannot run {}\n", arguments.front());
  Pipe input;
  Pipe output;
  if (!command.log.empty())
    output.write_end = OpenFile(command.log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND);
  if (!command.input.empty()) input.read_end = OpenFile(command.input, O_RDONLY);

  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) throw Failure("cannot start {}: {}", arguments.front(), ErrnoText());
  if (pid_ == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, end_signal_);
    signal(SIGPIPE, SIG_DFL);
    dup2(input.read_end.get(), STDIN_FILENO);
    dup2(output.write_end.get(), STDOUT_FILENO);
    dup2(output.write_end.get(), STDERR_FILENO);
    if (getppid() == parent && ConfineTo(command.cpus)) execve(argv[0], argv.data(), envp.data());
    output.write_end.Write(exec_failed);
    _exit(127);
  }
  setpgid(pid_, pid_);  // Also here, so that the group exists whichever process runs first.
  input_ = std::move(input.write_end);
  output_ = std::move(output.read_end);
}

Process::~Process() {
  Signal(end_signal_);
  if (Wait(10s)) return;
  Signal(SIGKILL);
  Wait(60s);
}

std::optional<int> Process::Wait(Duration timeout) {
  const auto deadline = Clock::now() + timeout;
  while (!exit_status_) {
    int status = 0;
    if (waitpid(pid_, &status, WNOHANG) != 0) {
      exit_status_ = WIFEXITED(status) ? WEXITSTATUS(status) : kExitSignalBase + WTERMSIG(status);
    } else if (Clock::now() >= deadline) {
      break;
    } else {
      std::this_thread::sleep_for(2ms);
    }
  }
  return exit_status_;
}

std::optional<std::string> Process::ReadLine(Duration timeout) {
  const auto deadline = Clock::now() + timeout;
  while (unread_.find('\n') == std::string::npos) {
    if (Clock::now() >= deadline) return std::nullopt;
    pollfd waiting{.fd = output_.get(), .events = POLLIN, .revents = 0};
    if (poll(&waiting, 1, 50) <= 0) continue;
    std::array<char, 4096> block{};
    const ssize_t got = read(output_.get(), block.data(), block.size());
    if (got <= 0 && unread_.empty()) return std::nullopt;
    unread_ += got > 0 ? std::string_view(block.data(), static_cast<size_t>(got)) : "\n";
  }
  std::string line = unread_.substr(0, unread_.find('\n'));
  unread_.erase(0, line.size() + 1);
  return line;
}

Completed RunToEnd(const Command& command, Duration timeout) {
  const auto deadline = Clock::now() + timeout;
  Process process(command);
  Completed completed;
  while (const auto line = process.ReadLine(deadline - Clock::now()))
    completed.output += *line + "\n";
  completed.succeeded = process.Wait(deadline - Clock::now()) == 0;
  return completed;
}

void RunPatiently(const Command& command, std::string_view complaint,
                  const std::optional<StallLimit>& limit,
                  const std::function<void(std::string& line)>& on_line) {
  constexpr size_t kLinesShown = 3;
  constexpr size_t kLongestShown = 400;
  Process process(command);
  std::optional<Watchdog> watchdog;
  if (limit) {
    std::vector<pid_t> at_work = {process.pid()};
    if (limit->server) at_work.push_back(*limit->server);
    watchdog.emplace(at_work, limit->patience);
  }
  Strings last_lines;
  for (bool is_drained = false; !is_drained;) {
    ThrowIfInterrupted();
    const bool has_ended = process.Wait({}).has_value();
    if (std::optional<std::string> line = process.ReadLine(5ms)) {
      if (on_line) on_line(*line);
      if (line->empty()) continue;
      if (last_lines.size() == kLinesShown) last_lines.erase(last_lines.begin());
      last_lines.push_back(line->substr(0, kLongestShown));
    } else if (has_ended) {
      is_drained = true;
    } else if (watchdog && watchdog->HasStalled()) {
      throw Failure(
          "{}: it made no progress within --timeout. The server is frozen or holds it up with a "
          "lock; if one statement needs that long, raise --timeout",
          complaint);
    }
  }
  if (const int status = process.Wait({}).value(); status != 0)
    throw Failure("{} (status {})\n  {}", complaint, status, Join(last_lines, "\n  "));
}

fs::path FindExample(std::string_view name) {
  return FindShipped(fs::path("../share/mtbench/tenants") / name, fs::path("bench/tenants") / name);
}

Command ToolCommand(std::string_view name, const Strings& arguments) {
  const fs::path tool = FindShipped(fmt::format("mtbench-{}", name), fs::path("tools") / name);
  Command command{.arguments = {tool}, .end_signal = SIGTERM};
  Extend(command.arguments, arguments);
  return command;
}

std::optional<std::string> RunHelperTool(std::string_view name, const Strings& arguments) {
  const bool only_checks = arguments.front().starts_with("--check");
  const Completed completed =
      RunToEnd(ToolCommand(name, arguments), only_checks ? kPatienceForAnswer : kPatienceForTool);
  if (completed.succeeded) return std::nullopt;
  if (Trim(completed.output).empty()) return fmt::format("tools/{} gave no answer", name);
  return std::string(Trim(completed.output));
}

}  // namespace mtbench
