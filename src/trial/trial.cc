#include "mtbench/trial/trial.h"

#include "mtbench/trial/spreading.h"
#include "trial/client_findings.h"
#include "trial/supervisor.h"

namespace mtbench {
namespace {

constexpr auto kCutShort =
    CaveatKind("cut_short", "Cut short", "--time ended it after {done} of {all} {unit}s",
               "without that flag, it runs to the end");

constexpr Metric kGoesOn{"meanwhile_{}", kFlag, kNeither, "{} goes on"};

// Whether it may be over before a profiler has many samples.
bool IsBrief(const Activity& lead) {
  return lead.schedule.duration.value_or(Duration::max()) < 1s ||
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

// Stops a new process as soon as profilers can see what it runs. Gives how long it ran.
Duration HoldOnceLoaded(pid_t pid) {
  const Clock::time_point start = Clock::now();
  const fs::path process = fmt::format("/proc/{}", pid);
  const auto is_loaded = [&] {
    std::error_code ignored;
    return !fs::equivalent(process / "exe", "/proc/self/exe", ignored) &&
           Contains(ReadFile(process / "maps", kMiB).value_or(""), "/libc.so");
  };
  while (!is_loaded() && Clock::now() - start < 1s) std::this_thread::sleep_for(1ms);
  kill(pid, SIGSTOP);
  return Clock::now() - start;
}

// One operation beside a phase, on connections of its own. It marks its lines in the series.
class OperationAtWork : public Observer {
 public:
  OperationAtWork(const Operation& operation, Trial& trial)
      : name_(operation.name()), own_(operation.Begin(trial)) {
    if (!own_.lead.clients)
      own_.lead.clients = OneClient(trial.topology().EndpointOf(own_.lead.login));
  }

  void GoBeside(Phase& phase) {
    Activity watched = own_.lead;
    watched.make_step = [this](Client& client, size_t worker) -> Step {
      return [this, step = own_.lead.make_step(client, worker)] {
        const StepResult result = step();
        is_done_ = result.finished;
        return result;
      };
    };
    const bool is_awaited =
        phase.with_operations == Phase::WithOperations::kUntilTheyEnd && watched.operations;
    phase.beside.push_back(
        {watched, [this](const Measurement& own, Result&) { measured_ = own; }, is_awaited});
    phase.fills_disk = phase.fills_disk || own_.fills_disk;
  }

  void Start() override { std::ranges::for_each(own_.observers, &Observer::Start); }
  void Stop() override { std::ranges::for_each(own_.observers, &Observer::Stop); }

  void Sample(const Snapshot& so_far, Figures& line) override {
    for (const auto& observer : own_.observers) observer->Sample(so_far, line);
    line.Set(kGoesOn, std::exchange(was_done_, is_done_) ? 0 : 1, {name_});
  }

  void Record(Topology& topology, const Result& lead, const Labels& labels) {
    measured_.machine = lead.measurement.machine;
    measured_.machine.server = {};  // Its share is not known.
    Result& row = topology.Record(name_, own_.lead.unit, measured_, labels);
    row.summarised = lead.summarised;
    row.is_probe = lead.is_probe;
    row.threads = own_.lead.clients->size();
    for (Client& client : *own_.lead.clients) row.errors += client.TakeErrors();
    if (measured_.operations == 0) {
      row.error = "it did not get to its first step within --time";
      return;
    }
    if (!lead.measurement.outages.was_elsewhere) {
      for (const auto& observer : own_.observers) observer->Report(row);
    }
    if (own_.explain) own_.explain(row);
  }

 private:
  std::string name_;
  Phase own_;
  std::atomic<bool> is_done_{false};
  bool was_done_ = false;  // At the last line.
  Measurement measured_;
};

}  // namespace

Trial::~Trial() {
  if (OtherRanks* others = setup().other_ranks) others->Dismiss(*this);
}

void Trial::OpenClients() {
  clients_.clear();
  workers_ = recorder().name.threads;
  login_ = server().endpoint();
  while (clients_.size() < own_threads()) {
    ThrowIfInterrupted();
    clients_.emplace_back(login_, setup().batching);
  }
}

void Trial::LogIn(Login login, const std::optional<Route>& via) {
  LogIn(via ? topology_.EndpointVia(*via, login) : topology_.EndpointOf(login));
}

void Trial::LogIn(const Endpoint& endpoint) {
  const Endpoint before = std::exchange(login_, endpoint);
  if (before.user == endpoint.user && before.proof == endpoint.proof) return;
  for (Client& client : clients_) {
    ThrowIfInterrupted();
    client.connection().Open(endpoint);
  }
}

void Trial::AddClientsUpTo(size_t count) {
  workers_ = std::max(workers_, count);
  const size_t own = share_.CountOf(count);
  if (own <= clients_.size()) return;
  LogIn(Login::kOfCatalog);
  if (const auto limit = server().info().settings.Number("max_connections"))
    AwaitFreeConnections(server().admin(), *limit, own - clients_.size());
  std::optional<SmallConnections> small;
  if (constexpr size_t kMany = 1000; own > kMany) small.emplace();
  while (clients_.size() < own) {
    ThrowIfInterrupted();
    clients_.emplace_back(login_, setup().batching);
  }
}

void Trial::GetReady() {
  for (const auto& operation : setup().operations) operation->Prepare(*this);
  if (topology_.Complete()) OpenClients();
}

Measurement Trial::Prepare(const Phase& phase) {
  if (phase.lead.operations == 0) return {};
  Measurement measured = Run(phase, !phase.name.empty(), nullptr).front();
  TakeErrors();
  if (measured.failure) std::rethrow_exception(measured.failure);
  return measured;
}

Result& Trial::Measure(Phase phase) {
  const Operations operations =
      phase.with_operations == Phase::WithOperations::kNot ? Operations() : setup().operations;
  std::vector<std::shared_ptr<OperationAtWork>> at_work;
  for (const auto& operation : operations) {
    at_work.push_back(std::make_shared<OperationAtWork>(*operation, *this));
    at_work.back()->GoBeside(phase);
    phase.observers.push_back(at_work.back());
  }

  // Between slices an operation's stall would be cut short, and a replica would catch up.
  const bool can_be_sliced = operations.empty() && topology_.servers() == 1;
  Result* result = nullptr;
  const auto measure = [&] {
    if (!can_be_sliced) AwaitTurn(phase.name);
    result = &MeasureAsItIs(phase, can_be_sliced);
    if (!result->measurement.failure && phase.explain) phase.explain(*result);
    for (const auto& operation : at_work) {
      if (!result->error) operation->Record(topology_, *result, phase.labels);
    }
  };
  if (std::ranges::any_of(operations, &Operation::uses_scratch_schema)) {
    InScratchSchema(catalog(), Login::kOfCatalog,
                    [&](const ScratchSchema& /*scratch*/) { measure(); });
  } else {
    measure();
  }
  if (!can_be_sliced) AwaitTurn(phase.name);
  return *result;
}

Result& Trial::MeasureAsItIs(Phase phase, bool can_be_sliced) {
  const bool is_idle = phase.lead.operations == 0;
  Observers& observers = phase.observers;
  Extend(observers, topology_.Watch());
  if (phase.is_profiled && !is_idle)
    AddProfilers({server().local().pid, &server().admin()},
                 recorder().name.Row(phase.name, phase.labels), IsBrief(phase.lead), observers);
  Scheduler* scheduler = can_be_sliced ? setup().scheduler : nullptr;
  const std::vector<Measurement> all = Run(phase, /*has_series=*/true, scheduler);
  const Measurement& measured = all.front();

  Result& result = topology_.Record(phase.name, phase.lead.unit, measured, phase.labels);
  result.is_probe = phase.is_probe;
  result.figures.SetAll(phase.figures);
  result.errors = TakeErrors();
  DescribeRanks(result);
  if (phase.lead.via) DescribeOutages(result);
  if (measured.failure) {
    NoteFailure(phase, result);
    OpenClients();
    return result;
  }
  if (measured.operations == 0) {
    result.error = is_idle ? "there was nothing left to do" : "no operation succeeded";
    return result;
  }
  if (measured.outages.was_elsewhere) observers.clear();
  for (const auto& observer : observers) observer->Report(result);
  for (size_t i = 0; i < phase.beside.size(); ++i) phase.beside[i].report(all[i + 1], result);
  JudgeClient(phase.lead.clients ? result.threads : workers_, result);
  if (scheduler != nullptr && measured.operations < phase.lead.operations.value_or(0)) {
    result.Add(kCutShort("done"_a = measured.operations, "all"_a = *phase.lead.operations,
                         "unit"_a = result.unit));
    throw CutShort();
  }
  return result;
}

Result& Trial::Time(const Job& job) {
  ThrowIfInterrupted();
  AwaitTurn(job.name);
  recorder().Note(job.title);
  const bool is_profiled = job.is_profiled && setup().profiler;
  LocalServer process = server().local();
  Duration head_start{};
  if (job.launch) head_start = TimeOnce([&] { process.pid = job.launch(); }).elapsed;
  const bool is_held = job.launch && is_profiled;
  if (is_held) head_start += HoldOnceLoaded(process.pid.value());

  Observers observers = topology_.Watch();
  observers.push_back(std::make_shared<PeakMemory>(process));
  if (is_profiled)
    AddProfilers({process.pid, is_held ? nullptr : &server().admin()},
                 recorder().name.Row(job.name),
                 /*is_brief=*/false, observers);
  for (const auto& observer : observers) observer->Start();
  const CpuMeter meter(process, setup().worker_cpus);
  if (is_held) kill(process.pid.value(), SIGCONT);
  Measurement measured = TimeOnce(job.work, head_start);
  measured.machine = meter.LoadSoFar();
  std::for_each(observers.rbegin(), observers.rend(), std::mem_fn(&Observer::Stop));

  Result& result = topology_.Record(job.name, "operation", std::move(measured));
  result.judged_by = &metric::kWallTime;
  for (const auto& observer : observers) observer->Report(result);
  AwaitTurn(job.name);
  return result;
}

Measurement Trial::RunShare(Phase phase, Partners& partners) {
  phase.lead.schedule = phase.lead.schedule.For(share_, workers_);
  const TrialWorkers workers{clients_, own_threads(), setup().worker_cpus, &partners};
  const auto ignore = [](const Snapshot& /*from*/, const Snapshot& /*to*/, bool /*failed*/) {};
  return RunPhase(phase, workers, server(), recorder().listener, ignore, nullptr).front();
}

std::vector<Measurement> Trial::Run(Phase phase, bool has_series, Scheduler* scheduler) {
  Activity& lead = phase.lead;
  if (!lead.clients) LogIn(lead.login, lead.via);
  TrialWorkers workers{clients_, own_threads(), setup().worker_cpus};
  workers.other_ranks = setup().other_ranks;
  std::unique_ptr<Partners> partners;
  if (lead.spread && share_.ranks > 1) {
    partners = workers.other_ranks->Order(*this, lead, errors_of_others_);
    workers.partners = partners.get();
    lead.schedule = lead.schedule.For(share_, workers_);
  }
  const Recorder& out = recorder();
  const std::string row = out.name.Row(phase.name, phase.labels).Text();
  const auto on_interval = [&](const Snapshot& from, const Snapshot& to, bool failed) {
    Figures line;
    for (const auto& observer : failed ? Observers() : phase.observers) observer->Sample(to, line);
    if (has_series && out.keeps_series)
      out.listener.AddInterval(row, out.report.repetition, from, to, line);
  };
  return RunPhase(phase, workers, server(), out.listener, on_interval, scheduler);
}

void Trial::AddProfilers(const ProfileTarget& target, const RowName& row, bool is_brief,
                         Observers& observers) const {
  if (!setup().profiler) return;
  const fs::path folder =
      recorder().listener.MakeProfileFolder(row.Text(), recorder().report.repetition);
  Extend(observers, setup().profiler(target, folder, is_brief));
}

ErrorTally Trial::TakeErrors() {
  ErrorTally errors = std::exchange(errors_of_others_, {});
  for (Client& client : clients_) errors += client.TakeErrors();
  for (const auto& [code, count] : errors.by_code) {
    if (Classify(code, "") == ErrorKind::kMissing) topology_.met_missing_table = true;
  }
  return errors;
}

void Needs::Add(const Needs& more) {
  effect = std::max(effect, more.effect);
  Extend(privileges, more.privileges);
  users_sql = users_sql || more.users_sql;
  trusts_mark = trusts_mark && more.trusts_mark;
  restarts = restarts || more.restarts;
  second_server = second_server || more.second_server;
  server_tools = server_tools || more.server_tools;
  binary_log = binary_log || more.binary_log;
  one_rank = one_rank || more.one_rank;
  spare_connections += more.spare_connections;
  least_tables = std::max(least_tables, more.least_tables);
  least_tenants = std::max(least_tenants, more.least_tenants);
  effort = {effort.time + more.effort.time, effort.per_table + more.effort.per_table,
            effort.creates + more.effort.creates, effort.starts + more.effort.starts};
}

bool AnyLastingChange(const Operations& operations) {
  return std::ranges::any_of(
      operations, [](const auto& each) { return each->needs().effect == Effect::kLastingChange; });
}

}  // namespace mtbench
