#include "mtbench/base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "mtbench/base/error.h"
#include "mtbench/base/signals.h"
#include "mtbench/base/text.h"
#include "mtbench/base/watchdog.h"

namespace mtbench {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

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

std::vector<char*> CStrings(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> EnvironmentWith(const std::vector<std::string>& additions) {
  std::vector<std::string> variables = additions;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const std::string_view name = variable.substr(0, variable.find('=') + 1);
    const auto replaces = [&](const std::string& added) { return added.starts_with(name); };
    if (std::none_of(additions.begin(), additions.end(), replaces))
      variables.emplace_back(variable);
  }
  return variables;
}

}  // namespace

Process::Process(const Command& command) : end_signal_(command.end_signal) {
  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> environment = EnvironmentWith(command.environment);
  const std::vector<char*> argv = CStrings(arguments);
  const std::vector<char*> envp = CStrings(environment);
  const std::string exec_failed = fmt::format("cannot run {}\n", arguments.front());
  Pipe input;
  Pipe output;
  if (!command.log.empty()) {
    constexpr int kFlags = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC;
    output.write_end = FileDescriptor(open(command.log.c_str(), kFlags, 0600));
    if (!output.write_end) throw Failure("cannot write {}: {}", command.log.string(), ErrnoText());
  }
  if (!command.input.empty()) {
    input.read_end = FileDescriptor(open(command.input.c_str(), O_RDONLY | O_CLOEXEC));
    if (!input.read_end) throw Failure("cannot read {}: {}", command.input.string(), ErrnoText());
  }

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

void Process::Signal(int signal) const {
  if (!exit_status_) kill(-pid_, signal);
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

bool Process::WriteLine(std::string_view line) const {
  return input_.Write(std::string(line) + "\n");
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
  std::vector<std::string> last_lines;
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

}  // namespace mtbench
