// Decisions that depend on what a server answers, against one that answers from a script.

#include <gtest/gtest.h>

#include "fake_lab.h"
#include "mtbench/steps/lifecycle.h"
#include "scripted_server.h"

namespace mtbench {
namespace {

constexpr unsigned kDeadlock = 1213;

class Scripted : public testing::Test {
 protected:
  // Gives the exit status and the message of a run that does not succeed.
  std::pair<int, std::string> Refusing(const std::string& flags) {
    try {
      const Options options = OptionsOf("--socket " + script.endpoint.socket + " -u root " + flags);
      const std::unique_ptr<Lab> lab = MakeServerLab(options.settings, listener);
      RunSweep(PlanRun(options.cases, options.settings, *lab, listener), options.settings, *lab,
               listener);
      return {};
    } catch (const Error& error) {
      return {error.exit_status(), error.what()};
    }
  }

  void ExpectRefusal(const std::string& flags, std::string_view hint) {
    const auto [status, message] = Refusing(flags);
    EXPECT_EQ(status, kExitRefused) << message;
    EXPECT_TRUE(Contains(message, hint)) << message;
    EXPECT_EQ(script.Heard("^((CREATE|DROP|ALTER|INSERT|SET GLOBAL) .*)"), Strings());
  }

  ScriptedServer script;
  RecordingListener listener;
};

TEST_F(Scripted, ACatalogOfTwoClassesIsBuiltInTheirProportions) {
  TenantClass small = TenantClass::Of(FindShape("int").value(), 1);
  small.share = 2;
  const TenantClass large = TenantClass::Of(FindShape("wide").value(), 3);
  Server server(script.endpoint, /*may_set_globals=*/false);
  Catalog catalog(server.admin(), server.info(), "mix");
  TrialReport report;
  Topology topology(server, &catalog, {{"mix", 10, TenantMix::Of({small, large})}},
                    {{"create"}, listener, report});
  Trial trial(topology);

  EXPECT_EQ(MeasureCreation(trial, "", {}).measurement.operations, 10);
  std::map<size_t, size_t> schemas_by_size;
  for (const std::string& schema : script.marked) ++schemas_by_size[script.schemas[schema].size()];
  EXPECT_EQ(schemas_by_size, (std::map<size_t, size_t>{{1, 4}, {3, 2}}));
  EXPECT_EQ(script.Heard(R"(^CREATE TABLE (mix_\S+) \(i INT)").size(), 4);
  EXPECT_EQ(script.Heard(R"(^CREATE TABLE (mix_\S+) \(id SERIAL)").size(), 6);
  EXPECT_EQ(script.Heard(R"(VALUES \('(template \d+)')"),
            Strings({"template 000000", "template 000001"}));
}

TEST_F(Scripted, AWholeRunNeedsNoServer) {
  EXPECT_EQ(Refusing("--mode create --tables 5 --tables-per-schema 2").second, "");
  EXPECT_EQ(listener.reports.at(0).results.at(0).measurement.operations, 5);
  EXPECT_EQ(script.schemas["mtbench_2"], Strings({"mt_4"}));
}

TEST_F(Scripted, AStrangersSchemaIsRefused) {
  script.schemas["mtbench_1"];
  ExpectRefusal("--mode create --tables 200", "schema 'mtbench_1' exists");
  script.schemas["mtbench"];
  ExpectRefusal("--mode drop", "it is somebody else's");
}

TEST_F(Scripted, AManifestOfALaterReleaseIsRefused) {
  script.schemas["mtbench"];
  script.On("information_schema.columns", {{{"2"}}});
  script.On("SELECT format_version", {{{"4"}}});
  ExpectRefusal("--mode drop", "has format version 4");
}

TEST_F(Scripted, ACatalogThatAnotherRunHoldsIsRefused) {
  script.On("GET_LOCK", {{{"0"}}});
  ExpectRefusal("--mode create", "another mtbench is using");
}

TEST_F(Scripted, AllThatStandsInTheWayIsNamedAtOnce) {
  script.settings["read_only"] = "ON";
  script.settings["sql_require_primary_key"] = "ON";
  script.On("SHOW GRANTS", {{{"GRANT SELECT ON *.* TO `root`@`localhost`"}}});
  for (const char* hint : {"4 things", "read_only=ON", "has no primary key", "GRANT SELECT, INSERT",
                           "no engine 'Aria'"})
    ExpectRefusal("--mode create --shape int --engine Aria", hint);
}

TEST_F(Scripted, ALayoutThatNeedsASettingIsRefusedWithoutLeave) {
  ExpectRefusal("--mode create --layout system", "--allow-set-global");
}

TEST_F(Scripted, ATableThatTheServerDoesNotListFailsTheRun) {
  script.On("CREATE TABLE mtbench_0.mt_1 ", {});
  const auto [status, message] = Refusing("--mode create --tables 3");
  EXPECT_EQ(status, kExitFailed);
  EXPECT_TRUE(Contains(message, "such as mtbench_0.mt_1")) << message;
}

TEST_F(Scripted, ADeadlockIsRetriedAndCountedButNotWithinACall) {
  Client client(script.endpoint);
  script.On("DO 1|CALL", {.error = kDeadlock}, 2);
  client.Run("DO 1");
  EXPECT_EQ(script.Heard("^(DO 1)").size(), 3);
  EXPECT_EQ(client.TakeErrors().retries, 2);

  script.On("CALL", {.error = kDeadlock}, 1);
  EXPECT_THROW(client.Run("CALL p()"), ServerError);
}

}  // namespace
}  // namespace mtbench
