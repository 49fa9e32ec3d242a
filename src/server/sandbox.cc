#include "mtbench/server/sandbox.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include "mtbench/base/descriptor_limit.h"
#include "mtbench/base/signals.h"
#include "mtbench/db/connection.h"

#include "server/clone_folder.h"
#include "server/server_log.h"

namespace mtbench {
namespace {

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

// The options that shape a new data folder. MariaDB's installer, a shell script, splits any with
// spaces.
bool MattersAtInitialisation(std::string_view option) {
  return (Contains(option, "innodb_") || option.starts_with("lower_case_table_names")) &&
         option.find_first_of(" \t\n") == std::string_view::npos;
}

std::vector<std::string> NetworkOptions(std::optional<unsigned> port) {
  if (!port) return {"skip-networking"};
  // Without names or a proxy's word for it, no client of the port passes for one of the socket.
  return {fmt::format("bind-address={}", kLoopback), fmt::format("port={}", *port),
          "skip-name-resolve", "loose-proxy-protocol-networks=", "loose-extra-port=0"};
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
                 const Sandbox* original)
    : settings_(std::move(settings)),
      program_(std::move(program)),
      suppresses_syncs_(settings_.durability == Durability::kOff),
      folder_(settings_, {program_.dialect.Series(), program_.path,
                          settings_.page_size.value_or(kDefaultPageSize)}),
      endpoint_{.socket = folder_.PlainPath() / "mysql.sock", .user = "root", .timeout = patience} {
  fs::create_directories(folder() / "tmp");
  if (fs::exists(data_folder())) return;
  original != nullptr ? CopyDataFrom(*original) : Initialise();
}

Sandbox::~Sandbox() {
  if (!folder_.temporary()) Stop();
}

void Sandbox::Initialise() {
  // Made under another name, so that a run which is killed meanwhile leaves no half-made data.
  const fs::path draft = folder_.PlainPath() / SandboxFolder::kScratchName / "data";
  fs::create_directory(draft.parent_path());
  std::vector<std::string> options = OptionsOf(settings_, program_.dialect);
  std::erase_if(options, std::not_fn(MattersAtInitialisation));
  options.push_back("datadir=" + draft.string());

  const bool scripted = program_.dialect.has_install_script();
  if (scripted) {
    options.insert(options.end(), {"auth-root-authentication-method=normal", "skip-test-db",
                                   "skip-name-resolve", "force"});
  } else {
    options.emplace_back("initialize-insecure");
  }
  Process installer(
      MakeCommand(scripted ? FindMariaDbInstaller(program_) : program_.path, options));
  while (!installer.Wait(kPollInterval)) ThrowIfInterrupted();
  if (installer.Wait({}) != 0)
    throw Failure("the sandbox's data could not be initialised. {}", ExplainFailedStart());
  fs::rename(draft, data_folder());
}

void Sandbox::CopyDataFrom(const Sandbox& original) const {
  CloneFolder(original.data_folder(), data_folder());
  // Otherwise the server's first syncs would have to write the copy out.
  if (!suppresses_syncs_) WriteOut(data_folder());
  fs::remove(data_folder() / kPoolDump);
  fs::remove(data_folder() / "auto.cnf");  // MySQL's identity, which no replica may share.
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
  // Ours come last, because the last mention of an option wins.
  std::vector<std::string> options = OptionsOf(settings_, program_.dialect);
  options.insert(options.end(), {"datadir=" + data_folder().string(), "socket=../mysql.sock",
                                 "pid-file=" + (folder() / "server.pid").string()});
  for (const std::string& option : NetworkOptions(port)) options.push_back(option);
  if (program_.dialect.has_data_dictionary()) options.emplace_back("loose-mysqlx=OFF");
  fs::remove(folder() / "mysql.sock");
  fs::remove(folder() / "mysql.sock.lock");
  RaiseDescriptorLimit(kAmpleDescriptors);  // Or a shell's 1,024 would shrink its caches.
  server_ = std::make_unique<Process>(MakeCommand(program_.path, options));
  return server_->pid();
}

void Sandbox::AwaitAnswer() {
  // There is no time limit: recovery with many tables takes long, and Ctrl-C works meanwhile.
  while (!server_->Wait(kPollInterval)) {
    ThrowIfInterrupted();
    try {
      Connection(endpoint_).Execute("DO 1");
      return;
    } catch (const ServerError& error) {
      if (error.kind() != ErrorKind::kUnreachable && error.kind() != ErrorKind::kConnectionLost)
        throw;
    }
  }
  server_.reset();
  throw Failure("the sandbox's server did not start. {}", ExplainFailedStart());
}

bool Sandbox::Stop() {
  if (!server_) return true;
  server_->Signal(SIGTERM);
  const bool clean = server_->Wait(endpoint_.timeout) == 0;
  Crash();
  return clean;
}

void Sandbox::Crash() { server_.reset(); }

std::optional<std::string> Sandbox::ExplainDeath() {
  const std::optional<int> status =
      server_ ? server_->Wait(std::chrono::milliseconds(200)) : std::nullopt;
  if (!status) return std::nullopt;
  const std::string how = *status > kExitSignalBase
                              ? fmt::format("was ended by signal {}", *status - kExitSignalBase)
                              : fmt::format("exited with status {}", *status);
  return fmt::format("The sandbox's server {}. {}", how, ExplainLog());
}

std::string Sandbox::TemporaryFolderVariable() const {
  return "TMPDIR=" + (folder_.PlainPath() / "tmp").string();
}

Command Sandbox::MakeCommand(const fs::path& program,
                             const std::vector<std::string>& options) const {
  Command command{.arguments = {program, "--no-defaults"},
                  .environment = {TemporaryFolderVariable()},
                  .log = log_file(),
                  .cpus = settings_.cpus};
  for (const std::string& option : options) command.arguments.push_back("--" + option);
  // The server takes this for --user. MariaDB's installer does not, and so runs no chown: it would
  // give the installed server's PAM folder to root.
  if (geteuid() == 0) command.arguments.emplace_back("--loose-user=root");
  if (suppresses_syncs_) {
    command.environment.push_back("LD_PRELOAD=" + FindSyncSuppressor().string());
  }
  return command;
}

std::string Sandbox::ExplainLog() const { return ExplainServerLog(log_file(), settings_.options); }

std::string Sandbox::ExplainFailedStart() const {
  const std::string log = ExplainLog();
  const std::string_view of_config = settings_.config_options.empty()
                                         ? ""
                                         : "\nIf the cause is a setting of --server-config, "
                                           "--server-option NAME=VALUE replaces it.";
  return fmt::format("{}{}{}", log, SuggestCauseOfFailedStart(log), of_config);
}

}  // namespace mtbench
