#include "mtbench/server/sandbox.h"

#include "mtbench/server/tablespace_files.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <deque>
#include <fstream>

#include "mtbench/server/tool_login.h"

namespace mtbench {
namespace {

constexpr std::string_view kEmptyLog = "Its log is empty.";

// Quotes the lines that report errors, or failing those the last ones, without the secrets among
// the server's `options`.
std::string ExplainServerLog(const fs::path& log, const ServerOptions& options) {
  constexpr size_t kLines = 10;
  std::deque<std::string> errors;
  std::deque<std::string> last;
  std::ifstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    if (Trim(line).empty()) continue;
    if (Contains(line, "ERROR") && errors.size() < kLines) errors.push_back(line);
    last.push_back(line);
    if (last.size() > kLines) last.pop_front();
  }
  if (last.empty()) return std::string(kEmptyLog);
  std::string excerpt;
  for (const std::string& line : errors.empty() ? last : errors) excerpt += "\n  " + line;
  for (const ServerOption& option : options) {
    if (option.HoldsSecret()) excerpt = ReplaceAll(excerpt, option.value(), "...");
  }
  return "Its log says:" + excerpt;
}

// A further line with the likely cause and its fix, from that text. Empty if there is no telling.
std::string SuggestCauseOfFailedStart(std::string_view explained_log) {
  if (Contains(explained_log, "my_print_defaults"))
    return "\nMariaDB's installer needs that program; install the package mariadb-client-core.";
  if (Contains(explained_log, "Different lower_case_table_names"))
    return "\nMySQL fixes that setting when the data is made. Give the same --server-config or "
           "--server-option as then, or choose another folder.";
  // A profile also denies the log that the server inherits.
  if (Contains(explained_log, "Permission denied") || explained_log == kEmptyLog)
    return "\nUnless the disk is full, the likely cause is AppArmor or SELinux: Ubuntu's profile "
           "keeps /usr/sbin/mysqld out of most folders, and `journalctl -k` shows its denials. Put "
           "the sandbox under /var/tmp, or give --mysqld a server from tools/fetch-mysql.";
  return "";
}

constexpr std::chrono::milliseconds kPollInterval(20);
// InnoDB lists its cached pages here at a shutdown, and reads them in again after a start.
constexpr std::string_view kPoolDump = "ib_buffer_pool";

fs::path FindMariaDbInstaller(const ServerProgram& program) {
  for (const char* name : {"mariadb-install-db", "mysql_install_db"}) {
    for (const char* folder : {"bin", "scripts"}) {
      if (fs::path near = program.base_folder() / folder / name; fs::exists(near)) return near;
    }
  }
  if (const auto on_path = FindProgram("mariadb-install-db")) return *on_path;
  throw Refusal(
      "mariadb-install-db is neither beside {} nor on PATH; install MariaDB's server package",
      program.path.string());
}

// The options that shape a new data folder. MariaDB's installer would split any with spaces.
bool MattersAtInitialisation(const ServerOption& option) {
  return (Contains(option.text(), "innodb_") ||
          option.text().starts_with("lower_case_table_names")) &&
         option.text().find_first_of(" \t\n") == std::string_view::npos;
}

Strings NetworkOptions(std::optional<unsigned> port) {
  if (!port) return {"skip-networking"};
  // Without names or a proxy's word for it, no client of the port passes for one of the socket.
  return {fmt::format("bind-address={}", kLoopback), fmt::format("port={}", *port),
          "skip-name-resolve", "loose-proxy-protocol-networks=", "loose-extra-port=0"};
}

// The name of a binary log in `data` that its server did not get to close.
std::optional<std::string> FindUnclosedBinaryLog(const fs::path& data) {
  // The lowest bit of the first event's flags stays set while the file is in use.
  constexpr size_t kFlagsAt = 21;
  for (const fs::directory_entry& entry : fs::directory_iterator(data)) {
    if (entry.path().extension() != ".index") continue;
    const std::string index = ReadFile(entry.path(), 16 * kMiB).value_or("");
    const std::string_view files = Trim(index);
    const fs::path last = files.substr(files.rfind('\n') + 1);
    const std::string head = ReadFile(data / last, kFlagsAt + 1).value_or("");
    if (head.size() > kFlagsAt && (head[kFlagsAt] & 1) != 0) return entry.path().stem();
  }
  return std::nullopt;
}

}  // namespace

fs::path FindSyncSuppressor() {
  for (const char* name : {"libeatmydata.so", "libeatmydata.so.1"}) {
    const std::unique_ptr<void, int (*)(void*)> library(dlopen(name, RTLD_LAZY | RTLD_LOCAL),
                                                        dlclose);
    const link_map* loaded = nullptr;
    if (library && dlinfo(library.get(), RTLD_DI_LINKMAP, &loaded) == 0) return loaded->l_name;
  }
  throw Refusal(
      "suppressing syncs needs libeatmydata; install it with `sudo apt-get install libeatmydata1`");
}

Sandbox::Sandbox(SandboxSettings settings, ServerProgram program, std::chrono::seconds patience,
                 const std::optional<fs::path>& original)
    : settings_(std::move(settings)),
      program_(std::move(program)),
      suppresses_syncs_(settings_.durability == Durability::kOff),
      folder_(settings_, {program_.dialect.Series(), program_.path,
                          settings_.page_size.value_or(kDefaultPageSize)}),
      endpoint_{.socket = folder_.PlainPath() / "mysql.sock", .user = "root", .timeout = patience} {
  fs::create_directories(folder() / "tmp");
  if (fs::exists(data_folder())) {
    if (program_.dialect.has_data_dictionary()) RemoveUnimportedCopies(data_folder());
    RecoverFromBinaryLog();
  } else {
    original ? CopyDataFrom(*original) : Initialise();
  }
}

Sandbox::~Sandbox() {
  if (!folder_.temporary()) Stop();
}

void Sandbox::Initialise() {
  // Made under another name, so that a run which is killed meanwhile leaves no half-made data.
  const fs::path scratch = folder_.PlainPath() / SandboxFolder::kScratchName / "data";
  fs::create_directory(scratch.parent_path());
  ServerOptions chosen = OptionsOf(settings_, program_.dialect);
  std::erase_if(chosen, std::not_fn(MattersAtInitialisation));
  Strings fixed = {"datadir=" + scratch.string()};

  const bool scripted = program_.dialect.has_install_script();
  if (scripted) {
    Extend(fixed, {"auth-root-authentication-method=normal", "skip-test-db", "skip-name-resolve",
                   "force"});
  } else {
    fixed.emplace_back("initialize-insecure");
  }
  Process installer(
      MakeCommand(scripted ? FindMariaDbInstaller(program_) : program_.path, chosen, fixed));
  Watchdog watchdog({installer.pid()}, endpoint_.timeout);
  while (!installer.Wait(kPollInterval)) {
    ThrowIfInterrupted();
    if (watchdog.HasStalled())
      throw Failure("making the sandbox's data made no progress within --timeout. {}",
                    ExplainLog());
  }
  if (installer.Wait({}) != 0)
    throw Failure("the sandbox's data could not be initialised. {}", ExplainFailedStart());
  fs::rename(scratch, data_folder());
}

void Sandbox::CopyDataFrom(const fs::path& original) const {
  // Otherwise the server's first syncs would have to write the copy out.
  CloneFolder(original, data_folder(), /*writes_out=*/!suppresses_syncs_);
  fs::remove(data_folder() / kPoolDump);
  fs::remove(data_folder() / "auto.cnf");  // MySQL's identity, which no replica may share.
}

// Only the binary log tells which of the transactions in flight at a crash were committed, and
// MariaDB does not start without that answer. So a run without the log first has to read it.
void Sandbox::RecoverFromBinaryLog() {
  const std::optional<std::string> log = FindUnclosedBinaryLog(data_folder());
  if (!log || HasBinaryLog(settings_, program_.dialect)) return;
  const ServerOptions options = settings_.options;
  settings_.options.Add({"log_bin=" + *log, "server_id=1"});
  Start();
  Stop();
  settings_.options = options;
}

void Sandbox::Reconfigure(SandboxSettings settings) {
  settings_ = std::move(settings);
  suppresses_syncs_ = settings_.durability == Durability::kOff;
  fs::remove(data_folder() / kPoolDump);
}

void Sandbox::ReplaceProgram(ServerProgram program) {
  if (!folder_.temporary()) throw Failure("sandbox {} must keep its program", folder().string());
  program_ = std::move(program);
}

void Sandbox::Start() {
  Launch();
  AwaitAnswer();
}

pid_t Sandbox::Launch(std::optional<unsigned> port) {
  Strings fixed = {"datadir=" + data_folder().string(), "socket=../mysql.sock",
                   "pid-file=" + (folder() / "server.pid").string(),
                   "secure-file-priv=" + (folder() / "tmp").string()};
  Extend(fixed, NetworkOptions(port));
  if (program_.dialect.has_data_dictionary())
    Extend(fixed, {"loose-mysqlx=OFF", "persisted-globals-load=OFF"});
  fs::remove(folder() / "mysql.sock");
  fs::remove(folder() / "mysql.sock.lock");
  RaiseDescriptorLimit(kAmpleDescriptors);  // Or a shell's 1,024 would shrink its caches.
  server_ = std::make_unique<Process>(
      MakeCommand(program_.path, OptionsOf(settings_, program_.dialect), fixed));
  return server_->pid();
}

void Sandbox::AwaitAnswer() {
  Watchdog watchdog({server_->pid()}, endpoint_.timeout);
  while (!server_->Wait(kPollInterval)) {
    ThrowIfInterrupted();
    try {
      Connection(endpoint_).Execute("DO 1");
      return;
    } catch (const ServerError& error) {
      if (error.kind() != ErrorKind::kUnreachable && error.kind() != ErrorKind::kConnectionLost)
        throw;
    }
    if (watchdog.HasStalled()) {
      Crash();
      throw Failure("the start of the sandbox's server made no progress within --timeout. {}",
                    ExplainLog());
    }
  }
  server_.reset();
  throw Failure("the sandbox's server did not start. {}", ExplainFailedStart());
}

bool Sandbox::Stop() {
  if (!server_) return true;
  server_->Signal(SIGTERM);
  Watchdog watchdog({server_->pid()}, endpoint_.timeout);
  const auto deadline_if_interrupted = Clock::now() + endpoint_.timeout;
  while (!server_->Wait(kPollInterval) && !watchdog.HasStalled()) {
    if (Interrupted() && Clock::now() > deadline_if_interrupted) break;
  }
  const bool clean = server_->Wait({}) == 0;
  Crash();
  return clean;
}

std::optional<std::string> Sandbox::ExplainDeath() {
  const std::optional<int> status = server_ ? server_->Wait(200ms) : std::nullopt;
  if (!status) return std::nullopt;
  const std::string how = *status > kExitSignalBase
                              ? fmt::format("was ended by signal {}", *status - kExitSignalBase)
                              : fmt::format("exited with status {}", *status);
  return fmt::format("The sandbox's server {}. {}", how, ExplainLog());
}

Command Sandbox::MakeCommand(const fs::path& program, const ServerOptions& chosen,
                             const Strings& fixed) {
  Command command{.arguments = {program, "--no-defaults"},
                  .environment = {TemporaryFolderVariable()},
                  .log = log_file(),
                  .cpus = settings_.cpus};
  // Anybody can read a command line. The other options go along, so that they keep their order.
  Strings options = chosen.Texts();
  if (std::ranges::any_of(chosen, &ServerOption::HoldsSecret)) {
    secrets_ = std::make_unique<PrivateOptionFile>("mysqld", std::exchange(options, {}));
    command.arguments.back() = secrets_->Argument();
  }
  Extend(options, fixed);
  for (const std::string& option : options) command.arguments.push_back("--" + option);

  // The server takes this for --user. MariaDB's installer does not, and so runs no chown: it would
  // give the installed server's PAM folder to root.
  if (geteuid() == 0) command.arguments.emplace_back("--loose-user=root");
  if (suppresses_syncs_)
    command.environment.push_back("LD_PRELOAD=" + FindSyncSuppressor().string());
  return command;
}

std::string Sandbox::ExplainLog() const { return ExplainServerLog(log_file(), settings_.options); }

std::string Sandbox::ExplainFailedStart() const {
  const std::string log = ExplainLog();
  if (settings_.config_options.empty()) return log + SuggestCauseOfFailedStart(log);
  return log + SuggestCauseOfFailedStart(log) +
         "\nIf the cause is a setting of --server-config, --server-option NAME=VALUE replaces it.";
}

}  // namespace mtbench
