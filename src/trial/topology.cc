#include "mtbench/trial/topology.h"

#include "mtbench/catalog/footprint.h"
#include "mtbench/observe/resources.h"
#include "trial/replica.h"

namespace mtbench {
namespace {

constexpr auto kBusyMachine = WarningKind("machine_busy",
                                          "the machine was busy with other work during {case}, so "
                                          "the figures that say so are likely too slow",
                                          "run again when it is quiet");

void RequireRoomForSpare(const Topology& topology, const SandboxSettings& settings) {
  const Node& primary = topology.primary();
  const CatalogSpec& spec = topology.setup().spec;
  DiskSpace data = EstimateFootprint(spec, spec.tables, Storage::Of(primary.info()));
  data.bytes += EmptyServerBytes(settings, primary.dialect());
  if (primary.is_private())
    data.bytes = AllocatedBytes(primary.sandbox()->data_folder()).value_or(data.bytes);
  const FileSystem disk(SandboxLocation(settings));
  if (disk.Usable().Holds(data)) return;
  throw Failure(
      "a second server needs about {} and {} inodes in {}, and that disk has {} and {} to spare; "
      "free some, or use fewer tables",
      FormatBytes(static_cast<double>(data.bytes)), FormatCount(data.inodes), disk.folder.string(),
      FormatBytes(static_cast<double>(disk.Usable().bytes)), FormatCount(disk.Usable().inodes));
}

}  // namespace

Topology::Topology(Node& primary, Catalog* catalog, TrialSetup setup, Recorder recorder)
    : primary_(primary),
      catalog_(catalog),
      setup_(std::move(setup)),
      recorder_(std::move(recorder)) {}

Topology::Topology(const Topology& first, Node& spare)
    : Topology(spare, nullptr, first.setup_, first.recorder_) {
  setup_.operations.clear();
  setup_.replica.reset();
}

Topology::~Topology() = default;

Endpoint Topology::EndpointOf(Login login) const {
  return catalog_ != nullptr ? catalog_->EndpointOf(login) : primary_.endpoint();
}

bool Topology::Complete() {
  if (!setup_.replica) return false;
  const bool is_missing = !replica_;
  if (is_missing) replica_ = std::make_unique<Replica>(*this, *setup_.replica);
  replica_->AwaitLevel();
  return is_missing;
}

Observers Topology::Watch() { return replica_ ? replica_->Watch() : Observers(); }

void Topology::Close() {
  if (const std::unique_ptr<Replica> replica = std::move(replica_)) replica->VerifyAndDetach();
}

void Topology::Restart(SandboxSettings settings) {
  Close();
  primary_.Restart(std::move(settings));
  Reconnect();
}

void Topology::Reconnect() {
  primary_.Reconnect();
  if (catalog_ == nullptr) return;
  catalog_->Lock();
  catalog_->Forget();
}

SandboxSettings Topology::SettingsOfSpare() const {
  SandboxSettings settings = setup_.spare;
  if (const Sandbox* first = primary_.sandbox()) {
    settings = first->settings();
    settings.program = first->program().path;
  } else if (primary_.info().settings.Number("lower_case_table_names") == 1) {
    settings.options.emplace_back("lower_case_table_names=1");
  }
  settings.page_size = primary_.info().page_size();
  if (!primary_.dialect().obeys_tablespace_clause())
    settings.options.emplace_back("innodb_file_per_table",
                                  setup_.spec.layout == Layout::kFile ? 1 : 0);
  // An event would change what is about to be compared.
  settings.options.emplace_back("event_scheduler=OFF");
  return settings;
}

std::unique_ptr<Sandbox> Topology::MakeSpare(SpareData data, SandboxSettings settings) {
  settings.folder.reset();
  // There it is on the same disk, and is cleared away after a killed run.
  if (const Sandbox* first = primary_.sandbox()) settings.parent = first->scratch_folder();
  if (data == SpareData::kCopy) Close();
  RequireRoomForSpare(*this, settings);
  if (data == SpareData::kCopy) {
    primary_.globals().Undo();
    return primary_.Copy(std::move(settings));
  }
  const ServerProgram program = ServerProgram::Find(settings.program);
  recorder_.Note(fmt::format("Making an empty sandbox of {}", program.dialect.Name()));
  return std::make_unique<Sandbox>(std::move(settings), program, primary_.endpoint().timeout);
}

void Topology::RunOnCopy(SandboxSettings settings, const Recorder& recorder, Scheduler* scheduler,
                         const std::function<void(Topology&)>& work) {
  Node node(MakeSpare(SpareData::kCopy, std::move(settings)));
  Catalog catalog(node.admin(), node.info(), setup_.spec.prefix);
  Topology copy(node, &catalog, setup_, recorder);
  copy.setup_.profiler = {};
  copy.setup_.scheduler = scheduler;
  work(copy);
  copy.Close();
}

Result& Topology::Record(const std::string& phase, std::string unit, Measurement measurement,
                         const Labels& labels) {
  Result& result =
      recorder_.report.results.emplace_back(Result{.name = recorder_.name.Row(phase, labels),
                                                   .unit = std::move(unit),
                                                   .threads = recorder_.name.threads,
                                                   .measurement = std::move(measurement)});
  ReportMachineLoad(result, primary_.local());
  if (result.machine_busy())
    result.doubts.push_back({kBusyMachine, {{"case", recorder_.name.Text()}}});
  return result;
}

Result& Topology::RecordAnswer(const Result& basis, const Labels& labels) {
  Result& answer = Record("", basis.unit, basis.measurement, labels);
  answer.errors = basis.errors;
  answer.InheritDoubts(basis);
  for (const auto& [name, figure] : basis.figures.by_name()) {
    if (figure.metric->is_carried) answer.figures.Set(*figure.metric, figure.value);
  }
  std::ranges::copy_if(basis.findings, std::back_inserter(answer.findings),
                       [](const Finding& finding) { return finding.kind->is_carried; });
  return answer;
}

}  // namespace mtbench
