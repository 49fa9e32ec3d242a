#include "modes/move/mover.h"

#include "mtbench/server/tablespace_files.h"

namespace mtbench {
namespace {

SandboxSettings SettingsOfTarget(Trial& trial, MoveWay way) {
  SandboxSettings settings = SettingsForRestore(trial);
  if (way != MoveWay::kReplication) return settings;
  const uint64_t tenant = trial.topology().gate().tenant().value();
  settings.options.Add(trial.server().dialect().ApplierOptions(1));
  // Otherwise MySQL tells only every 300 ms how far it has come.
  settings.options.Add(
      {"replicate_do_db=" + trial.spec().SchemaName(tenant), "loose_replica_checkpoint_period=5"});
  settings.options.emplace_back("server_id", trial.server().info().settings["server_id"] + 10);
  return settings;
}

// With the sequences.
Strings ListTablesOf(Connection& source, const std::string& schema,
                     std::string_view condition = "table_type<>'VIEW'") {
  return source.Column(
      fmt::format("SELECT table_name FROM information_schema.tables WHERE table_schema={} AND {}",
                  QuoteText(schema), condition));
}

}  // namespace

std::optional<std::string> ObstacleToMove(MoveWay way, const CatalogSpec& spec,
                                          const ServerFacts& facts) {
  if (way == MoveWay::kDump) return std::nullopt;
  if (!facts.sandbox)
    return "it reads the server's files or its whole binary log, so it runs in a sandbox only";
  if (way == MoveWay::kReplication && !HasBinaryLog(*facts.sandbox, facts.server->dialect))
    return "it needs the binary log; leave out the server option that turns that off";
  if (way == MoveWay::kTablespaces && (spec.layout != Layout::kFile || !spec.is_innodb()))
    return "it needs InnoDB tables with --layout file";
  return std::nullopt;
}

Mover::Mover(Trial& trial, MoveWay way)
    : topology_(trial.topology()),
      way_(way),
      has_history_(
          !ListTablesOf(trial.server().admin(), schema_, "table_type='SYSTEM VERSIONED'").empty()),
      target_(topology_.MakeSpare(Topology::SpareData::kEmptyForOneTenant,
                                  SettingsOfTarget(trial, way))) {
  const SchemaContents needed{.definers = ListDefiners(trial.server().admin(), schema_)};
  PrepareForRestore(target_, trial.spec(), {{tenant_, needed}});
}

void Mover::Run(Connection& source) {
  if (way_ == MoveWay::kDump) WhileFrozen([&] { LoadDump(DumpTenant()); });
  if (way_ == MoveWay::kTablespaces) ByTablespaces(source);
  if (way_ == MoveWay::kReplication) ByReplication(source);
}

void Mover::Verify(Result& row) {
  Topology moved(topology_, target_);
  VerifyTimedCopy(moved, ReadContents(topology_, "Reading the tenant", tenant_), "the moved tenant",
                  row);
  topology_.gate().SingleOut(tenant_);
}

// The empty tables are made beforehand. Any whose files cannot be imported goes by a dump.
void Mover::ByTablespaces(Connection& source) {
  const Strings tables = ListImportable(source);
  const Strings rest = Filter(ListTablesOf(source, schema_),
                              [&](const std::string& name) { return !Includes(tables, name); });
  LoadDump(DumpTenant({"no-data"}));
  Connection target(
      target_.endpoint().WithTimeFor(topology_.setup().spec.TemplateOf(tenant_).original_bytes()));
  target.CheckForeignKeys(false);
  for (Connection* each : {&source, &target}) each->Execute("USE " + schema_);
  for (const std::string& table : tables)
    target.Execute(fmt::format("ALTER TABLE {} DISCARD TABLESPACE", QuoteName(table)));
  WhileFrozen([&] {
    if (!tables.empty()) Import(tables, source, target);
    if (!rest.empty()) LoadDump(DumpTenant({}, rest));
  });
}

void Mover::Import(const Strings& tables, Connection& source, Connection& target) {
  source.Execute(
      fmt::format("FLUSH LOCAL TABLES {} FOR EXPORT", Join(Map(tables, QuoteName), ", ")));
  const fs::path from = topology_.primary().sandbox()->data_folder() / schema_;
  const fs::path to = target_.sandbox()->data_folder() / schema_;
  for (const std::string& table : tables) {
    BeginImport(from / table, to / table);
    PlaceImport(from / table, to / table);
    bytes_ += fs::file_size(to / (table + ".ibd"));
  }
  source.Execute("UNLOCK TABLES");
  for (const std::string& table : tables) {
    ThrowIfInterrupted();
    target.Execute(fmt::format("ALTER TABLE {} IMPORT TABLESPACE", QuoteName(table)));
    EndImport(to / table);
  }
}

// The target first catches up with what was written during the load, and then with what was written
// during that, for as long as those rounds get shorter.
void Mover::ByReplication(Connection& source) {
  DumpTools tools;
  const auto dump = [&] {
    tools = DumpTenant({std::string(target_.dialect().dump_position_option())});
  };
  // Only InnoDB shows a dump its tables as they were at that position.
  ListTablesOf(source, schema_, "engine<>'InnoDB'").empty() ? dump() : WhileFrozen(dump);
  topology_.gate().Open();
  LoadDump(tools);
  topology_.replication().Attach(target_, PositionOfDump());
  const auto catch_up = [&] { AwaitPosition(target_, EndOfBinaryLog(source)); };
  Duration round = Duration::max();
  for (Duration last{}; round > 10ms && round != last;) {
    last = round;
    round = std::min(round, TimeOnce(catch_up).elapsed);
  }
  WhileFrozen([&] {
    catch_up();
    StopReplication(target_);
  });
}

void Mover::WhileFrozen(const std::function<void()>& work) {
  const Clock::time_point began = Clock::now();
  topology_.gate().Close();
  work();
  freeze_ += Clock::now() - began;
}

DumpTools Mover::DumpTenant(Strings options, Strings tables) {
  DumpTools tools = ToolsOfServer(target_.sandbox()->program(), topology_.setup().spec,
                                  {has_history_, tenant_, std::move(tables), std::move(options)});
  const Server& source = topology_.primary();
  RunTool(tools.dump(ToolLogin(source.endpoint()), dump_), source);
  bytes_ += fs::file_size(dump_);
  return tools;
}

void Mover::LoadDump(const DumpTools& tools) const {
  RunTool(tools.restore(ToolLogin(target_.endpoint()), dump_), target_);
}

// Any other has several files, a file with another name, or a key that stays on the source.
Strings Mover::ListImportable(Connection& source) const {
  const std::string is_one_file = fmt::format(
      "table_type='BASE TABLE' AND engine='InnoDB' AND create_options NOT RLIKE "
      "'partitioned|ENCRYPT' AND table_name NOT IN (SELECT table_name FROM "
      "information_schema.statistics WHERE table_schema={} AND index_type='FULLTEXT')",
      QuoteText(schema_));
  return Filter(ListTablesOf(source, schema_, is_one_file), IsPlainName);
}

// -- CHANGE MASTER TO MASTER_LOG_FILE='binlog.000002', MASTER_LOG_POS=342;
LogPosition Mover::PositionOfDump() const {
  const Strings parts = Split(RestOfLine(dump_, "-- CHANGE "), '\'');
  if (parts.size() != 3) throw Failure("the dump does not tell its place in the binary log");
  const std::string_view rest = parts[2];
  const size_t digits = rest.find('=') + 1;
  return {parts[1], NumberIn(rest.substr(digits, rest.find(';') - digits))};
}

}  // namespace mtbench
