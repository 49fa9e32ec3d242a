#include "mtbench/catalog/preflight.h"
#include "mtbench/engine/work_queue.h"
#include "mtbench/trial/spreading.h"
#include "trial/proxy.h"
#include "trial/replica.h"

namespace mtbench {
namespace {

constexpr auto kBusyMachine = WarningKind("machine_busy",
                                          "the machine was busy with other work during {case}, so "
                                          "the figures that say so are likely too slow",
                                          "run again when it is quiet");

void RequireRoomForSpare(const Topology& topology, const SandboxSettings& settings, bool gets_all) {
  const Server& primary = topology.primary();
  const CatalogSpec& spec = topology.setup().spec;
  const CatalogSpec held = gets_all ? spec : spec.Samples()[spec.ClassesBySize().front()];
  DiskSpace data = EstimateFootprint(held, held.tables, Storage::Of(primary.info()));
  data.bytes += EmptyServerBytes(settings, primary.dialect());
  if (gets_all && primary.is_private())
    data.bytes = AllocatedBytes(primary.sandbox()->data_folder()).value_or(data.bytes);
  const FileSystem disk(SandboxLocation(settings));
  if (disk.Usable().Holds(data)) return;
  throw Failure(
      "a second server needs about {} and {} inodes in {}, and that disk has {} and {} to spare; "
      "free some, or use fewer tables",
      FormatBytes(data.bytes), FormatCount(data.inodes), disk.folder.string(),
      FormatBytes(disk.Usable().bytes), FormatCount(disk.Usable().inodes));
}

constexpr FindingKind kCopyVerified{
    "copy_verified", "Checked",
    "{copy} has the same {tables} tables, {others} other objects and {rows} rows"};

constexpr auto kOtherSchemas = WarningKind("other_schemas",
                                           "the sandbox holds {schemas} other schema(s), so these "
                                           "times are not those of {tables} tables alone",
                                           "use a new --sandbox");

std::string DifferenceOfSchemas(const std::optional<SchemaContents>& original,
                                const std::optional<SchemaContents>& copy) {
  if (original && copy) return original->DifferenceOf(*copy);
  if (original) return "is missing";
  return copy ? "should not exist" : "";
}

}  // namespace

void TenantGate::SingleOut(uint64_t tenant) {
  tenant_ = tenant;
  is_closed_ = false;
  passed_ = 0;
}

void TenantGate::Close() {
  is_closed_ = true;
  while (inside_ > 0) std::this_thread::sleep_for(100us);
}

Topology::Topology(Server& primary, Catalog* catalog, TrialSetup setup, Recorder recorder)
    : primary_(primary),
      catalog_(catalog),
      setup_(std::move(setup)),
      recorder_(std::move(recorder)) {}

Topology::Topology(const Topology& first, Server& spare)
    : Topology(spare, nullptr, first.setup_, first.recorder_) {
  setup_.operations.clear();
  setup_.replica.reset();
  wants_replication_ = false;
}

Topology::~Topology() = default;

Endpoint Topology::EndpointOf(Login login) const {
  return catalog_ != nullptr ? catalog_->EndpointOf(login) : primary_.endpoint();
}

Endpoint Topology::EndpointVia(const Route& route, Login login) {
  if (!proxy_) proxy_ = std::make_unique<Proxy>(primary_, catalog_, route.proxy);
  return proxy_->For(EndpointOf(login), route.writes);
}

bool Topology::Complete() {
  if (replica_) replica_->AwaitLevel();
  if (!wants_replication_ || replication_) return false;

  auto login = std::make_unique<ReplicationLogin>(primary_);
  recorder_.Note(setup_.replica ? "Provisioning a replica from a copy of the sandbox"
                                : "Starting the sandbox again, with a port for replication");
  const Clock::time_point began = Clock::now();
  primary_.globals().Undo();
  std::unique_ptr<Sandbox> copy =
      setup_.replica ? MakeSpare(SpareData::kCopy, Replica::SettingsIn(*this)) : nullptr;
  login->StartSource();
  Reconnect();
  ChooseLayout(setup_.spec, primary_.dialect(), primary_.globals());
  replication_ = std::move(login);
  if (copy) replica_ = std::make_unique<Replica>(*this, std::move(copy), began);
  return true;
}

Observers Topology::Watch() { return replica_ ? replica_->Watch() : Observers(); }

void Topology::Close() {
  if (const std::unique_ptr<Replica> replica = std::move(replica_)) replica->VerifyAndStop();
  if (const std::unique_ptr<ReplicationLogin> login = std::move(replication_)) login->HangUp();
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

void Topology::Place(SpareData data, SandboxSettings& spare) const {
  spare.folder.reset();
  // There it is on the same disk, and is cleared away after a killed run.
  if (const Sandbox* first = primary_.sandbox()) spare.parent = first->scratch_folder();
  RequireRoomForSpare(*this, spare, data != SpareData::kEmptyForOneTenant);
}

std::unique_ptr<Sandbox> Topology::MakeSpareFrom(const fs::path& folder,
                                                 SandboxSettings settings) const {
  Place(SpareData::kCopy, settings);
  const ServerProgram program = ServerProgram::Find(settings.program);
  return std::make_unique<Sandbox>(std::move(settings), program, primary_.endpoint().timeout,
                                   folder);
}

std::unique_ptr<Sandbox> Topology::MakeSpare(SpareData data, SandboxSettings settings) {
  if (data == SpareData::kCopy) Close();
  Place(data, settings);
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
  Server server(MakeSpare(SpareData::kCopy, std::move(settings)));
  Catalog catalog(server.admin(), server.info(), setup_.spec.prefix);
  Topology copy(server, &catalog, setup_, recorder);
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
  if (LaunchedRanks()) result.figures.Set(metric::kClientRanks, setup_.share.ranks);
  if (result.machine_busy())
    result.doubts.push_back(kBusyMachine("case"_a = recorder_.name.Text()));
  return result;
}

Result& Topology::RecordAnswer(const Result& basis, const Labels& labels) {
  Result& answer = Record("", basis.unit, basis.measurement, labels);
  answer.errors = basis.errors;
  answer.InheritDoubts(basis);
  for (const auto& [name, figure] : basis.figures.by_name()) {
    if (figure.metric->is_carried) answer.figures.Set(*figure.metric, figure.value);
  }
  answer.findings =
      Filter(basis.findings, [](const Finding& each) { return each.kind->is_carried; });
  return answer;
}

CatalogContents ReadContents(Topology& topology, const std::string& title,
                             std::optional<uint64_t> tenant) {
  Trial trial(topology);
  const CatalogSpec& spec = trial.spec();
  const IndexSet wanted = tenant ? IndexSet::FirstOf(*tenant).MissingBelow(*tenant + 1)
                                 : IndexSet::FirstOf(spec.schemas());
  const IndexSet listed =
      ListContainers(trial.server().admin(), trial.server().dialect(), spec).schemas;
  const IndexSet schemas = wanted.Without(wanted.Without(listed));
  CatalogContents contents;
  wanted.ForEach([&](uint64_t schema) { contents.emplace(schema, std::nullopt); });
  WorkQueue queue(schemas);
  const auto make_step = [&](Client& client, size_t /*worker*/) -> Step {
    client.Run("SET time_zone='+00:00'");
    return [&, cursor = WorkQueue::Cursor(queue)]() mutable {
      const std::optional<uint64_t> schema = cursor.Next();
      if (!schema) return kFinished;
      contents.at(*schema) = SchemaContents::Read(client.connection(), spec.SchemaName(*schema));
      return kOneOperation;
    };
  };
  trial.Prepare({.title = title,
                 .lead = {.unit = "schema",
                          .operations = schemas.size(),
                          .make_step = make_step,
                          .login = Login::kAdmin}});

  return contents;
}

void VerifyCopy(Topology& copy, const CatalogContents& original, const CopyNames& names,
                Result& result) {
  const CatalogContents copied =
      ReadContents(copy, "Checking " + names.subject,
                   original.size() == 1 ? std::optional(original.begin()->first) : std::nullopt);
  SchemaContents all;
  for (const auto& [schema, contents] : original) {
    if (const std::string difference = DifferenceOfSchemas(contents, copied.at(schema));
        !difference.empty()) {
      result.error = fmt::format("in {}, schema {} {}", names.subject,
                                 copy.setup().spec.SchemaName(schema), difference);
      throw Failure("{}; unless somebody changed the catalog meanwhile, that is a loss",
                    *result.error);
    }
    const SchemaContents found = copied.at(schema).value_or(SchemaContents());
    all.tables += found.tables;
    all.other_objects += found.other_objects;
    all.rows += found.rows;
  }
  result.figures.Set(*names.tables, all.tables);
  result.figures.Set(*names.rows, all.rows);
  result.Add(kCopyVerified("copy"_a = names.subject, "tables"_a = all.tables,
                           "others"_a = all.other_objects, "rows"_a = all.rows));
}

void VerifyTimedCopy(Topology& copy, const CatalogContents& original, const std::string& subject,
                     Result& result) {
  try {
    VerifyCopy(copy, original, {subject}, result);
  } catch (const Error& error) {
    result.error = result.error.value_or(error.what());
    result.measurement = {};
    result.figures = {};
    result.findings.clear();
    throw;
  }
}

bool WarnOfOtherSchemas(const Topology& topology) {
  const CatalogSpec& spec = topology.setup().spec;
  const uint64_t others = CountOtherSchemas(topology.primary().admin(), spec);
  if (others > 0)
    topology.recorder().Warn(kOtherSchemas("schemas"_a = others, "tables"_a = spec.tables));
  return others > 0;
}

}  // namespace mtbench
