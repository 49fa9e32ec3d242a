#pragma once

#include "mtbench/modes/mode.h"

namespace mtbench {

enum class LayoutChoice { kAuto, kFile, kGeneral, kSystem };
inline constexpr Choices<LayoutChoice, 4> kLayoutChoices{{"auto", "file", "general", "system"}};

enum class Format { kConsole, kJson };
inline constexpr Choices<Format, 2> kFormats{{"console", "json"}};

enum class Printout { kMan, kCompletions };
inline constexpr Choices<Printout, 2> kPrintouts{{"man", "completions"}};

enum class YesOrNo { kNo, kYes };
inline constexpr Choices<YesOrNo, 2> kYesOrNo{{"no", "yes"}};

inline constexpr uint64_t kHighestPort = 65535;

namespace takes {
ValueType<uint64_t> PageSize();
ValueType<std::string> Prefix();
ValueType<SharedTemplate> BuiltInShape();
ValueType<std::string> Pattern();
ValueType<Shares> Mix();
ValueType<RowCounts> Rows();
}  // namespace takes

// The flags that do not belong to particular modes.
namespace flag {

inline const Flag kMode("mode", takes::List(takes::Text("MODE")),
                        "What to measure. Several modes run one after the other");
inline const Flag kConfig("config", takes::Once(takes::Path("FILE")),
                          "Take flags from a TOML file; the command line wins");
inline const Flag kTwin("twin", takes::InputFile(),
                        "The twin.json of a capture, with production's version and rates");
inline const Flag kHelp("help,?", takes::Nothing(),
                        "Print an overview, or with --mode all flags of that");
inline const Flag kPrint("print", takes::OneOf("WHAT", kPrintouts),
                         "man: the manual page; completions: each flag, with its values");
inline const Flag kFilter(
    "benchmark_filter", takes::Once(takes::Pattern()),
    "Run only the cases whose names match; after a minus sign, only the others");
inline const Flag kListTests("benchmark_list_tests", takes::Nothing(),
                             "Print the names of the cases, and change nothing");
inline const Flag kVersion("version,V", takes::Nothing(), "Print the version and the connector");

inline const Flag kHost("host,h", takes::Text("HOST"), "Name or address");
inline const Flag kPort("port,P", takes::Count(1, kHighestPort), Endpoint().port, "TCP port");
inline const Flag kSocket("socket,S", takes::Path("PATH"), "Unix socket");
inline const Flag kUser("user,u", takes::Text("NAME"), "Account, if not your login name");
inline const Flag kPassword("password,p", takes::Text("[TEXT]"),
                            "Password; without a value, ask for it");
inline const Flag kDefaultsFile("defaults-file", takes::InputFile(), "Read this option file only");
inline const Flag kDefaultsExtraFile("defaults-extra-file", takes::InputFile(),
                                     "Read this option file too");
inline const Flag kLoginPath("login-path", takes::Text("NAME"),
                             "Read this login from the file of mysql_config_editor");
inline const Flag kNoDefaults("no-defaults", takes::Nothing(), "Read no option file");
inline const Flag kSslMode("ssl-mode", takes::OneOf("MODE", kSslModes), Endpoint().ssl_mode,
                           "DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY");
inline const Flag kSslCa("ssl-ca", takes::InputFile(Arity::kOne),
                         "The authority that signed the server's certificate");
inline const Flag kSslCert("ssl-cert", takes::InputFile(Arity::kOne), "The client's certificate");
inline const Flag kSslKey("ssl-key", takes::InputFile(Arity::kOne), "The client's key");
inline const Flag kGetServerPublicKey("get-server-public-key", takes::Nothing(),
                                      "Allow a first caching_sha2_password login without TLS");
inline const Flag kAllowSetGlobal("allow-set-global", takes::Nothing(),
                                  "Allow changes to global settings, which are undone afterwards");

inline const Flag kSandbox("sandbox", takes::Path("DIR"),
                           "Keep the sandbox here for the next run; without it, it is temporary");
inline const Flag kSandboxParent("sandbox-parent", takes::List(takes::Path("DIR")),
                                 "Where a temporary one goes, if not under $TMPDIR or /var/tmp");
inline const Flag kMysqld("mysqld", takes::List(takes::Path("PATH")),
                          "The server program, if not the installed mariadbd or mysqld");
inline const Flag kServerConfig(
    "server-config", takes::InputFile(Arity::kRepeated),
    "A production my.cnf; what points outside is moved in or left out; a later one wins");
inline const Flag kServerOption("server-option", takes::Repeated(takes::Text("NAME=VALUE")),
                                "A setting for the server; repeat for more");
inline const Flag kVaryOption("vary-option", takes::Repeated(takes::Text("NAME=A,B,...")),
                              "A setting with a case for each value; repeat for more");
inline const Flag kDurability("durability", takes::List(takes::OneOf("LEVEL", kDurabilities)),
                              Durability::kFull,
                              "full: the server's defaults; relaxed: as for CI; off: no syncs");
inline const Flag kPageSize("page-size", takes::PageSize(), kDefaultPageSize,
                            "InnoDB's page size: 4k, 8k, 16k, 32k or 64k");
inline const Flag kServerCpus("server-cpus", takes::Cpus(),
                              "Keep the server on these CPUs, and --pin auto off them");

inline const Flag kTables("tables", takes::List(takes::Count(1, kMostTables)), kDefaultTables,
                          "How many; for a catalog that exists, what its manifest says");
inline const Flag kTablesPerSchema("tables-per-schema", takes::Count(1, kMostTables),
                                   kDefaultTablesPerSchema, "How many share a schema");
inline const Flag kPrefix("prefix", takes::Prefix(), std::string(kDefaultPrefix),
                          "The schemas are NAME, NAME_0, NAME_1 and so on");
inline const Flag kLayout("layout", takes::List(takes::OneOf("LAYOUT", kLayoutChoices)),
                          LayoutChoice::kAuto,
                          "file per table, general tablespace per schema, system, or auto");
inline const Flag kEngine("engine", takes::List(takes::Text("NAME")), std::string(kInnoDb),
                          "Storage engine");
inline const Flag kShape("shape", takes::List(takes::BuiltInShape()),
                         FindShape(kDefaultShape).value(), ListShapes());
inline const Flag kDdl("ddl", takes::InputFile(),
                       "Your own CREATE TABLE, as mysqldump or SHOW CREATE TABLE prints it");

inline const Flag kTenant("tenant", takes::InputFile(Arity::kRepeated),
                          "A dump, a mydumper folder or an install script; each schema is a class");
inline const Flag kTenantMix(
    "tenant-mix", takes::Mix(),
    "How many tenants of each class, such as large=1,small=100; else 1 of each");
inline const Flag kTenants("tenants", takes::List(takes::Count(1, kMostTables)),
                           "How many schemas, in place of --tables");
inline const Flag kTenantRows(
    "tenant-rows", takes::Rows(),
    "Generate at least so many rows in each table, or in the one that is named");
inline const Flag kTenantAccounts("tenant-accounts", takes::Nothing(),
                                  "An account and a grant for each schema (sandbox only)");

inline const Flag kSchemas("schemas", takes::Once(takes::Text("PATTERN")), "%",
                           "The schemas that are tenants, as for LIKE");
inline const Flag kClasses("classes", takes::Count(1, kMostClasses), 8,
                           "The most classes of tenants; one sample of each is dumped");
inline const Flag kMask("mask", takes::Nothing(), "Write none of the customers' text");
inline const Flag kMaskColumns("mask-columns", takes::Repeated(takes::Text("[TABLE.]COLUMN,...")),
                               "Numeric columns to mask too");
inline const Flag kDuty("duty", takes::Percent(1), 5,
                        "Read for this share of the time, and rest for the remainder");
inline const Flag kBusyThreads("busy-threads", takes::Count(1, 100'000), 25,
                               "Pause while the server's Threads_running is above this");

inline const Flag kThreads("threads", takes::List(takes::Count(1, 4096)), kDefaultThreads,
                           "Workers, each with a connection");
inline const Flag kPin("pin", takes::Text("auto|off|CPULIST"), "auto",
                       "Pin each worker to one CPU");
inline const Flag kTimeout("timeout", takes::Time(), Endpoint().timeout,
                           "Give up on a server that is silent for this long");

inline const Flag kPaired(
    "paired", takes::Nothing(),
    "Let the two values of a list take turns on two servers, to tell small differences");
inline const Flag kPrecision("precision", takes::Percent(0.1), 1.5,
                             "End a paired comparison once its ratio is known this well");

inline const Flag kOut("out", takes::Path("DIR"),
                       "Keep the whole run: results, their series, and profiles");
inline const Flag kReport("report", takes::Nothing(),
                          "End with report.html in the folder of --out");
inline const Flag kBenchmarkOut("benchmark_out", takes::Path("FILE"),
                                "Write Google Benchmark JSON to a file");
inline const Flag kBenchmarkFormat("benchmark_format", takes::OneOf("FORMAT", kFormats),
                                   Format::kConsole, "console or json, on standard output");
inline const Flag kBenchmarkOutFormat("benchmark_out_format", takes::OneOf("FORMAT", kFormats),
                                      Format::kJson,
                                      "json or console, in the file of --benchmark_out");
inline const Flag kRepetitions("benchmark_repetitions", takes::Count(1, 1000), 1,
                               "Go through all cases N times");
inline const Flag kProfiled("profiled", takes::List(takes::OneOf("no|yes", kYesOrNo)),
                            YesOrNo::kYes, "no,yes shows what --profile costs");
inline const Flag kLockSource("lock-source", takes::OneOf("SOURCE", kLockSources),
                              LockSource::kAuto,
                              "ebpf, performance-schema, or auto: eBPF where it is allowed");
inline const Flag kDryRun("dry-run", takes::Nothing(),
                          "Print the plan, its time and sample SQL; change nothing");
inline const Flag kQuiet("quiet", takes::Nothing(),
                         "No progress and no notes; warnings and results stay");

}  // namespace flag

struct FlagGroup {
  std::string_view title;
  FlagList flags;
};

FlagList ServerFlags();
FlagList SandboxFlags();
FlagList CatalogFlags();
FlagList CaptureFlags();
FlagList FlagsBesideCapture();  // Those that it shares with other modes.
FlagList ModeFlags();           // Of all modes together.

// Every flag, once, in the order of --help.
std::vector<FlagGroup> FlagGroups();
FlagList AllFlags();

}  // namespace mtbench
