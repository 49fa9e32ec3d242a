#include "mtbench/trial/trial.h"

#include "mtbench/base/signals.h"
#include "mtbench/observe/cpu_meter.h"

#include "trial/observed_phase.h"

namespace mtbench {
namespace {

constexpr Metric kClientWait{"client_wait_us", Unit::kMicros, Better::kLower,
                             "mean wait for the client"};
constexpr Metric kClientWaitShare{"client_wait_share", Unit::kShare, Better::kLower,
                                  "client's share of the latency"};

constexpr FindingKind kWaitedForClient{
    "client_wait", "Client wait",
    "{time} of the mean latency ({share}), while the thread served other connections"};

constexpr FindingKind kCutShort{"cut_short", "Cut short",
                                "--time ended it after {done} of {all} {unit}s", Severity::kCaveat,
                                "without that flag, it runs to the end"};

// Whether it may be over before a profiler has many samples.
bool IsBrief(const Activity& lead) {
  return lead.schedule.duration.value_or(Duration::max()) < std::chrono::seconds(1) ||
         lead.operations.value_or(UINT64_MAX) < 1000;
}

// Passes the failure on, unless it only ends the phase.
void NoteFailure(const Phase& phase, Result& result) {
  try {
    std::rethrow_exception(result.measurement.failure);
  } catch (const BudgetOverrun& overrun) {
    result.error = overrun.what();
    result.figures.Set(metric::kBudget, Micros(phase.budget.value()));
  } catch (const std::exception& error) {
    result.error = error.what();
    throw;
  }
}

}  // namespace

Trial::Trial(Node& node, Catalog* catalog, TrialSetup setup, Listener& listener,
             TrialReport& report)
    : node_(node),
      catalog_(catalog),
      setup_(std::move(setup)),
      listener_(listener),
      report_(report) {
  OpenClients();
}

void Trial::Grow(uint64_t tables, const std::function<void()>& furnish) {
  report_.grown_to = setup_.spec.tables = tables;
  OpenClients();
  furnish();
  report_.findings.clear();
}

Measurement Trial::Prepare(const Phase& phase, const Conductor& conductor) {
  return phase.lead.operations == 0 ? Measurement() : RunWithoutRow(phase, std::nullopt, conductor);
}

Measurement Trial::TakeBaseline(const Phase& phase) {
  return RunWithoutRow(phase, setup_.name.Row(phase.name, phase.labels).Text());
}

Measurement Trial::RunWithoutRow(const Phase& phase, const std::optional<std::string>& series,
                                 const Conductor& conductor) {
  Measurement measured = Run(phase, phase.observers, series, conductor).front();
  TakeErrors();
  if (measured.failure) std::rethrow_exception(measured.failure);
  return measured;
}

Observers Trial::Profile(const ProfileTarget& target, const RowName& row, bool is_brief) {
  if (!setup_.profiler) return {};
  return setup_.profiler(target, listener_.MakeProfileFolder(row.Text(), report_.repetition),
                         is_brief);
}

Result& Trial::Measure(Phase phase) {
  if (amend_) amend_(phase);
  const RowName name = setup_.name.Row(phase.name, phase.labels);
  const std::string row = name.Text();
  const bool is_idle = phase.lead.operations == 0;
  Observers observers = phase.observers;
  if (phase.is_profiled && !is_idle) {
    const Observers profilers =
        Profile({node_.local().pid, &node_.admin()}, name, IsBrief(phase.lead));
    observers.insert(observers.end(), profilers.begin(), profilers.end());
  }

  const std::vector<Measurement> all = Run(phase, observers, row, setup_.conductor);
  const Measurement& measured = all.front();
  Result& result = AddRow(name, phase.lead.unit, measured);
  result.figures.SetAll(phase.figures);
  result.errors = TakeErrors();
  if (measured.failure) {
    NoteFailure(phase, result);
    OpenClients();
    return result;
  }
  if (measured.operations == 0) {
    result.error = is_idle ? "there was nothing left to do" : "no operation succeeded";
    return result;
  }

  for (const auto& observer : observers) observer->Report(result);
  for (size_t i = 0; i < phase.beside.size(); ++i) phase.beside[i].report(all[i + 1], result);
  JudgeClient(result);
  if (setup_.conductor && measured.operations < phase.lead.operations.value_or(0)) {
    result.findings.push_back({kCutShort,
                               {{"done", as::Count(measured.operations)},
                                {"all", as::Count(*phase.lead.operations)},
                                {"unit", result.unit}}});
    throw CutShort();
  }
  return result;
}

void Trial::JudgeClient(Result& result) {
  const Measurement& measured = result.measurement;
  const std::string row = result.name.Text();
  if (constexpr double kSaturated = 0.85; measured.busiest_cpu > kSaturated) {
    result.figures.Set(metric::kClientLimited, 1);
    Warn(
        fmt::format("the client may have limited {}: its workers took {} of a CPU; add --threads, "
                    "or give --pin more CPUs",
                    row, FormatPercent(measured.busiest_cpu)));
  }
  if (clients_.size() == setup_.name.threads) return;
  const double each = Ratio(Micros(measured.client_wait), measured.latency.count());
  const double share = Ratio(measured.client_wait.count(), measured.latency.total().count());
  result.figures.Set(kClientWait, each);
  result.figures.Set(kClientWaitShare, share);
  result.findings.push_back(
      {kWaitedForClient, {{"time", as::Micros(each)}, {"share", as::Share(share)}}});
  if (constexpr double kTelling = 0.1; share > kTelling) {
    Warn(fmt::format(
        "in {}, replies waited for a busy client thread: {} of the latency is not the server's; "
        "add --threads and CPUs for them, or use fewer --connections",
        row, FormatPercent(share)));
  }
}

Result& Trial::Record(const std::string& phase_name, std::string unit, Measurement measurement,
                      const Labels& labels) {
  return AddRow(setup_.name.Row(phase_name, labels), std::move(unit), std::move(measurement));
}

void Trial::Reconnect() {
  node_.Reconnect();
  if (catalog_ != nullptr) {
    catalog_->Lock();
    catalog_->Forget();
  }
  OpenClients();
}

void Trial::Restart(SandboxSettings settings) {
  clients_.clear();
  node_.Restart(std::move(settings));
  Reconnect();
}

void Trial::Advise(Action action) {
  action.apart = setup_.name.Apart();
  report_.actions.push_back(std::move(action));
}

void Trial::Recommend(std::vector<std::string> options, std::string option_file) {
  report_.tuned_options = std::move(options);
  report_.option_file = std::move(option_file);
}

std::vector<std::string> Trial::HoldWarnings(const std::function<void()>& work) {
  const auto release = [this] { return std::exchange(held_warnings_, std::nullopt).value(); };
  held_warnings_.emplace();
  try {
    work();
  } catch (...) {
    const std::vector<std::string> held = release();
    for (const std::string& warning : held) Warn(warning);
    throw;
  }
  return release();
}

void Trial::OpenClients() {
  clients_.clear();
  while (clients_.size() < setup_.name.threads) {
    ThrowIfInterrupted();
    clients_.emplace_back(node_.endpoint(), setup_.batching);
  }
  user_ = node_.endpoint().user;
}

Endpoint Trial::EndpointOf(Login login) {
  return catalog_ != nullptr ? catalog_->EndpointOf(login) : node_.endpoint();
}

void Trial::LogIn(Login login) {
  const Endpoint endpoint = EndpointOf(login);
  if (std::exchange(user_, endpoint.user) == endpoint.user) return;
  for (Client& client : clients_) {
    ThrowIfInterrupted();
    client.connection().Open(endpoint);
  }
}

void Trial::AddClientsUpTo(size_t count) {
  if (count <= clients_.size()) return;
  LogIn(Login::kOfCatalog);
  const Endpoint endpoint = EndpointOf(Login::kOfCatalog);
  const uint64_t limit = node_.info().settings.Number("max_connections").value_or(0);
  AwaitFreeConnections(node_.admin(), limit, count - clients_.size());
  while (clients_.size() < count) {
    ThrowIfInterrupted();
    clients_.emplace_back(endpoint, setup_.batching);
  }
}

std::vector<Measurement> Trial::Run(const Phase& phase, const Observers& observers,
                                    const std::optional<std::string>& row,
                                    const Conductor& conductor) {
  if (!phase.lead.clients) LogIn(phase.lead.login);
  const auto on_interval = [&](const Snapshot& from, const Snapshot& to, bool failed) {
    Figures line;
    for (const auto& observer : failed ? Observers() : observers) observer->Sample(to, line);
    if (row) listener_.AddInterval(*row, report_.repetition, from, to, line);
  };
  Supervisor supervisor(phase, {clients_, setup_.name.threads, setup_.worker_cpus}, node_,
                        listener_, on_interval);
  ObservedPhase observed(phase.lead, supervisor, observers, node_.local(), setup_.worker_cpus);
  return conductor ? observed.RunInTurns(conductor) : observed.RunWhole();
}

Result& Trial::AddRow(RowName name, std::string unit, Measurement measurement) {
  Result& result = report_.results.emplace_back(Result{.name = std::move(name),
                                                       .unit = std::move(unit),
                                                       .threads = setup_.name.threads,
                                                       .measurement = std::move(measurement)});
  ReportMachineLoad(result, node_.local());
  if (result.machine_busy()) {
    Warn(fmt::format(
        "the machine was busy with other work during {}, so the figures that say so are likely too "
        "slow; run again when it is quiet",
        setup_.name.Text()));
  }
  return result;
}

ErrorTally Trial::TakeErrors() {
  ErrorTally errors;
  for (Client& client : clients_) errors += client.TakeErrors();
  for (const auto& [code, count] : errors.by_code) {
    if (Classify(code, "") == ErrorKind::kMissing) met_missing_table_ = true;
  }
  return errors;
}

}  // namespace mtbench
