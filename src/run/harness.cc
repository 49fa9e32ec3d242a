#include "mtbench/run/harness.h"

#include <algorithm>
#include <thread>

#include "mtbench/base/signals.h"
#include "mtbench/catalog/preflight.h"
#include "mtbench/db/purge.h"
#include "mtbench/observe/cpu_meter.h"
#include "mtbench/run/naming.h"
#include "mtbench/run/supervisor.h"

namespace mtbench {
namespace {

std::string MessageOf(const std::exception_ptr& failure) {
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    return error.what();
  }
}

}  // namespace

Harness::Harness(const Plan& plan, const Case& test, Target& target, Reporter& reporter,
                 CaseReport& report)
    : plan_(plan),
      case_(test),
      target_(target),
      reporter_(reporter),
      report_(report),
      admin_(target.endpoint()),
      server_(admin_),
      local_(FindLocalServer(admin_, server_)),
      globals_(admin_, plan.allow_set_global || target.sandbox() != nullptr) {
  if (test.mode->catalog_use != CatalogUse::kNone) {
    catalog_.emplace(admin_, server_.dialect, test.catalog.prefix);
    spec_ = catalog_->stored() ? test.catalog.Within(*catalog_->stored())
                               : test.catalog.ForNewCatalog(test.workload->DefaultTables(&server_),
                                                            target.auto_layout());
  }
  report_.name = RowName(case_, "", RowLabels(case_, spec_));
}

void Harness::Preflight() {
  const CatalogUse use = case_.mode->catalog_use;
  Intent intent{.spec = spec_, .connections = case_.threads, .may_set_globals = globals_.allowed()};
  if (use == CatalogUse::kBorrows && catalog_->stored()) {
    throw Refusal(
        "--mode {} makes a catalog and drops it again, and '{}' exists; choose another --prefix, "
        "or remove it with --mode drop",
        case_.mode->name, spec_.prefix);
  }
  case_.workload->Check(*this);
  if (use != CatalogUse::kNone) {
    if (constexpr uint64_t kSlowToList = 50'000;
        catalog_->stored() && catalog_->stored()->tables > kSlowToList) {
      reporter_.console().Note("Asking the server which of the catalog's tables exist");
    }
    if (use != CatalogUse::kDrops) catalog_->RefuseIfLargerThan(spec_);
    if (case_.catalog.implied_layout.value_or(spec_.layout) != spec_.layout)
      Warn("the server option innodb_file_per_table has no effect: the catalog keeps its layout");
    intent.new_catalog = !catalog_->stored();
    intent.unlocked = !catalog_->is_locked();
    intent.drops =
        use == CatalogUse::kDrops || use == CatalogUse::kBorrows || plan_.DropsBetweenCases();
    intent.privileges = case_.workload->needs().privileges;
    if (intent.new_catalog || use != CatalogUse::kDrops) {
      intent.tables_to_create = catalog_->inventory().tables.MissingBelow(spec_.tables).size();
      intent.adds_triggers = TriggerSqlOf(spec_.shape).has_value();
    }
    if (local_.data_folder) intent.usable_disk = FileSystem(*local_.data_folder).Usable();
  }
  for (const std::string& warning : Judge(FindProblems(admin_, server_, intent), plan_.force))
    Warn(warning);
  if (catalog_) catalog_->RefuseIfNamesAreTaken(spec_);
  OpenClients();
}

void Harness::ProfileWith(const Profiling& profiling) {
  profiler_ = profiling.For(admin_, server_, local_, globals_);
}

Measurement Harness::Prepare(const Phase& phase) {
  if (phase.operations == 0) return {};
  Measurement measured = Run(phase, phase.observers, std::nullopt);
  TakeErrors();
  if (measured.failure) std::rethrow_exception(measured.failure);
  return measured;
}

Result& Harness::Measure(const Phase& phase) {
  const std::string row = RowName(case_, phase.name, RowLabels(case_, spec_, phase.labels));
  Observers observers = phase.observers;
  if (profiler_ && phase.operations != 0) {
    for (auto& observer :
         profiler_(reporter_.folder()->MakeProfileFolder(row, report_.repetition))) {
      observers.push_back(std::move(observer));
    }
  }
  Result& result = Record(phase, Run(phase, observers, row));
  result.errors = TakeErrors();
  const Measurement& measured = result.measurement;
  if (measured.failure) {
    result.error = MessageOf(measured.failure);
    try {
      std::rethrow_exception(measured.failure);
    } catch (const BudgetOverrun&) {
      result.counters["budget_us"] = Micros(phase.budget.value());
      OpenClients();
      return result;
    }
  }
  if (measured.operations == 0) {
    result.error =
        phase.operations == 0 ? "there was nothing left to do" : "no operation succeeded";
    return result;
  }
  for (const auto& observer : observers) observer->Report(result);
  if (constexpr double kSaturated = 0.85; measured.busiest_cpu > kSaturated) {
    result.counters["client_limited"] = 1;
    Warn(
        fmt::format("the client may have limited {}: its workers took {} of a CPU; add --threads, "
                    "or give --pin more CPUs",
                    row, FormatPercent(measured.busiest_cpu)));
  }
  return result;
}

Result& Harness::Record(const Phase& phase, Measurement measurement) {
  Result& result = report_.results.emplace_back();
  result.phase = phase.name;
  result.labels = RowLabels(case_, spec_, phase.labels);
  result.name = RowName(case_, phase.name, result.labels);
  result.unit = phase.unit;
  result.threads = case_.threads;
  result.measurement = std::move(measurement);
  ReportMachineLoad(result, local_);
  if (result.machine_busy()) {
    Warn(fmt::format(
        "the machine was busy with other work during {}, so the figures that say so are likely too "
        "slow; run again when it is quiet",
        report_.name));
  }
  return result;
}

Result& Harness::Time(const Phase& phase, const std::function<void()>& operation) {
  ThrowIfInterrupted();
  reporter_.console().Note(phase.activity);
  const CpuMeter meter(local_, plan_.worker_cpus);
  Measurement measured = TimeOnce(operation);
  measured.machine = meter.LoadSoFar();
  return Record(phase, std::move(measured));
}

void Harness::Reconnect() {
  admin_.Open(target_.endpoint());
  local_ = FindLocalServer(admin_, server_);
  catalog_->Lock();
  catalog_->Changed();
  OpenClients();
}

void Harness::Settle() {
  const auto deadline = Clock::now() + std::chrono::seconds(60);
  while (IsPurging(admin_, server_.dialect)) {
    ThrowIfInterrupted();
    if (Clock::now() > deadline)
      return Warn("the server was still purging after a minute, which may slow the next case");
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

void Harness::OpenClients() {
  clients_.clear();
  for (size_t i = 0; i < case_.threads; ++i)
    clients_.emplace_back(admin_.endpoint(), case_.workload->needs().batching);
}

Measurement Harness::Run(const Phase& phase, const Observers& observers,
                         const std::optional<std::string>& row) {
  std::optional<CpuMeter> meter;
  const auto start = [&] {
    for (const auto& observer : observers) observer->Start();
    meter.emplace(local_, plan_.worker_cpus);
  };
  const auto on_interval = [&](const Snapshot& from, const Snapshot& to, bool failed) {
    Counters line;
    for (const auto& observer : failed ? Observers() : observers) observer->Sample(to, line);
    if (row && reporter_.folder() != nullptr)
      reporter_.folder()->AppendInterval(*row, report_.repetition, from, to, line);
  };
  Measurement measured = Supervisor(phase, clients_, local_, reporter_.console())
                             .Run(plan_.worker_cpus, start, on_interval);
  if (!measured.failure) {
    measured.machine = meter.value().LoadSoFar();
    std::for_each(observers.rbegin(), observers.rend(),
                  [](const auto& observer) { observer->Stop(); });
  }
  return measured;
}

ErrorTally Harness::TakeErrors() {
  ErrorTally errors;
  for (Client& client : clients_) errors += client.TakeErrors();
  return errors;
}

}  // namespace mtbench
