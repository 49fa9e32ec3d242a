// Takes a catalog of two classes of real tenants through its life, in a sandbox.

#include <gtest/gtest.h>

#include "mtbench/steps/lifecycle.h"
#include "mtbench/steps/load.h"
#include "unit/fake_lab.h"

namespace mtbench {
namespace {

TenantClass ClassOf(Catalog& catalog, const std::string& name, const std::string& sql,
                    uint64_t share) {
  SharedTemplate contents;
  InScratchSchema(catalog, Login::kTenant, [&](const ScratchSchema& scratch) {
    contents = std::make_shared<SchemaTemplate>(
        SchemaTemplate::Introspect({sql, name, ScriptUse::kTenant}, scratch, {}));
  });
  return {name, contents, contents->tables.size(), share};
}

TEST(TwoClasses, AreBuiltStoredServedAndDropped) {
  const SandboxSettings settings{.durability = Durability::kOff};
  Server server(std::make_unique<Sandbox>(settings, ServerProgram::Find({}), 60s));
  const auto count = [&](const std::string& from) {
    return server.admin().Value("SELECT COUNT(*) FROM " + from);
  };
  const std::string of_tenants = R"( WHERE table_schema RLIKE '^mix_[0-9]+$')";
  Catalog catalog(server.admin(), server.info(), "mix");
  const TenantClass blog =
      ClassOf(catalog, "blog", "CREATE TABLE post (id INT PRIMARY KEY, body TEXT);", 3);
  const TenantClass shop =
      ClassOf(catalog, "shop",
              "CREATE TABLE item (id INT PRIMARY KEY); INSERT INTO item VALUES (7);"
              "CREATE TABLE sale (id INT PRIMARY KEY, item INT REFERENCES item (id));"
              "CREATE VIEW sales AS SELECT * FROM sale;",
              1);
  const CatalogSpec spec{
      .prefix = "mix", .tables = 10, .mix = TenantMix::Of({blog, shop}), .rows = 5};
  RecordingListener listener;
  TrialReport report;
  Topology topology(server, &catalog, {spec},
                    {{.mode = "traffic", .threads = 2}, listener, report});

  Trial trial(topology);
  BuildCatalog(trial);
  EXPECT_EQ(count("information_schema.tables" + of_tenants + " AND table_name='post'"), "6");
  EXPECT_EQ(count("information_schema.views" + of_tenants), "2");
  EXPECT_EQ(count(spec.SchemaName(spec.FirstSchemaOf(0).value()) + ".post"), "5");
  EXPECT_EQ(count(spec.SchemaName(spec.FirstSchemaOf(1).value()) + ".item"), "6");

  const CatalogSpec stored = Manifest(server.admin(), "mix").Read().value();
  EXPECT_EQ(ExplainDisagreement(spec, stored), std::nullopt);
  EXPECT_EQ(Map(stored.classes(), &TenantClass::name), Strings({"blog", "shop"}));

  const std::unique_ptr<Sender> traffic = Load{{}, Workload()}.Open(trial);
  Phase phase = traffic->Over(1);
  phase.lead.schedule.duration = 100ms;
  EXPECT_GT(trial.Measure(phase).measurement.operations, 0);
  EXPECT_EQ(traffic->Outcome().failed_share, 0);
  EXPECT_EQ(traffic->Outcome().empty_share, 0);

  trial.OpenClients();
  RemoveCatalog(trial);
  EXPECT_EQ(count("information_schema.schemata WHERE schema_name LIKE 'mix%'"), "0");
  EXPECT_EQ(listener.warnings, Strings());
}

}  // namespace
}  // namespace mtbench
