#include "mtbench/catalog/preflight.h"
#include "mtbench/engine/work_queue.h"
#include "trial/replica.h"

namespace mtbench {
namespace {

constexpr auto kBusyMachine = WarningKind("machine_busy",
                                          "the machine was busy with other work during {case}, so "
                                          "the figures that say so are likely too slow",
                                          "run again when it is quiet");

void RequireRoomForSpare(const Topology& topology, const SandboxSettings& settings) {
  const Server& primary = topology.primary();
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

Topology::Topology(Server& primary, Catalog* catalog, TrialSetup setup, Recorder recorder)
    : primary_(primary),
      catalog_(catalog),
      setup_(std::move(setup)),
      recorder_(std::move(recorder)) {}

Topology::Topology(const Topology& first, Server& spare)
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

CatalogContents ReadContents(Topology& topology, const std::string& title) {
  Trial trial(topology);
  const CatalogSpec& spec = trial.spec();
  const IndexSet schemas =
      ListContainers(trial.server().admin(), trial.server().dialect(), spec).schemas;
  CatalogContents contents(spec.schemas());
  WorkQueue queue(schemas);
  const auto make_step = [&](Client& client, size_t /*worker*/) -> Step {
    client.Run("SET time_zone='+00:00'");
    return [&, cursor = WorkQueue::Cursor(queue)]() mutable {
      const std::optional<uint64_t> schema = cursor.Next();
      if (!schema) return kFinished;
      contents[*schema] = SchemaContents::Read(client.connection(), spec.SchemaName(*schema));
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
  const CatalogContents copied = ReadContents(copy, "Checking " + names.subject);
  SchemaContents all;
  for (uint64_t schema = 0; schema < original.size(); ++schema) {
    if (const std::string difference = DifferenceOfSchemas(original[schema], copied[schema]);
        !difference.empty()) {
      result.error = fmt::format("in {}, schema {} {}", names.subject,
                                 copy.setup().spec.SchemaName(schema), difference);
      throw Failure("{}; unless somebody changed the catalog meanwhile, that is a loss",
                    *result.error);
    }
    const SchemaContents found = copied[schema].value_or(SchemaContents());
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
