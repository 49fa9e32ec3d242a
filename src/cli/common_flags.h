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
}  // namespace takes

// The flags that do not belong to particular modes.
namespace flag {

inline const auto kMode =
    Flag("mode", takes::Text("MODE"), "What to measure. Several modes run one after the other")
        .AsList();
inline const auto kConfig =
    Flag("config", takes::Path("FILE"), "Take flags from a TOML file; the command line wins")
        .Once();
inline const auto kHelp =
    Flag("help", takes::Nothing(), "Print an overview, or with --mode all flags of that")
        .WithLetter('?');
inline const auto kPrint = Flag("print", takes::OneOf("WHAT", kPrintouts),
                                "man: the manual page; completions: each flag, with its values");
inline const auto kFilter =
    Flag("benchmark_filter", takes::Pattern(),
         "Run only the cases whose names match; after a minus sign, only the others")
        .Once();
inline const auto kListTests = Flag("benchmark_list_tests", takes::Nothing(),
                                    "Print the names of the cases, and change nothing");
inline const auto kVersion =
    Flag("version", takes::Nothing(), "Print the version and the connector").WithLetter('V');

inline const auto kHost = Flag("host", takes::Text("HOST"), "Name or address").WithLetter('h');
inline const auto kPort = Flag("port", takes::Count(1, kHighestPort), "TCP port")
                              .WithDefault(Endpoint().port)
                              .WithLetter('P');
inline const auto kSocket = Flag("socket", takes::Path("PATH"), "Unix socket").WithLetter('S');
inline const auto kUser =
    Flag("user", takes::Text("NAME"), "Account, if not your login name").WithLetter('u');
inline const auto kPassword =
    Flag("password", takes::Text("[TEXT]"), "Password; without a value, ask for it")
        .WithLetter('p');
inline const auto kDefaultsFile =
    Flag("defaults-file", takes::Path("FILE"), "Read this option file only").AsInput().Once();
inline const auto kDefaultsExtraFile =
    Flag("defaults-extra-file", takes::Path("FILE"), "Read this option file too").AsInput().Once();
inline const auto kNoDefaults = Flag("no-defaults", takes::Nothing(), "Read no option file");
inline const auto kSslMode = Flag("ssl-mode", takes::OneOf("MODE", kSslModes),
                                  "DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY")
                                 .WithDefault(Endpoint().ssl_mode);
inline const auto kSslCa =
    Flag("ssl-ca", takes::Path("FILE"), "The authority that signed the server's certificate")
        .AsInput();
inline const auto kSslCert =
    Flag("ssl-cert", takes::Path("FILE"), "The client's certificate").AsInput();
inline const auto kSslKey = Flag("ssl-key", takes::Path("FILE"), "The client's key").AsInput();
inline const auto kGetServerPublicKey =
    Flag("get-server-public-key", takes::Nothing(),
         "Allow a first caching_sha2_password login without TLS");
inline const auto kAllowSetGlobal =
    Flag("allow-set-global", takes::Nothing(),
         "Allow changes to global settings, which are undone afterwards");

inline const auto kSandbox =
    Flag("sandbox", takes::Path("DIR"),
         "Keep the sandbox here for the next run; without it, it is temporary");
inline const auto kSandboxParent =
    Flag("sandbox-parent", takes::Path("DIR"),
         "Where a temporary one goes, if not under $TMPDIR or /var/tmp")
        .AsList();
inline const auto kMysqld = Flag("mysqld", takes::Path("PATH"),
                                 "The server program, if not the installed mariadbd or mysqld")
                                .AsList();
inline const auto kServerConfig =
    Flag("server-config", takes::Path("FILE"),
         "A production my.cnf; what points outside is moved in or left out; a later one wins")
        .AsInput()
        .Repeated();
inline const auto kServerOption =
    Flag("server-option", takes::Text("NAME=VALUE"), "A setting for the server; repeat for more")
        .Repeated();
inline const auto kVaryOption = Flag("vary-option", takes::Text("NAME=A,B,..."),
                                     "A setting with a case for each value; repeat for more")
                                    .Repeated();
inline const auto kDurability =
    Flag("durability", takes::OneOf("LEVEL", kDurabilities),
         "full: the server's defaults; relaxed: as for CI; off: no syncs")
        .WithDefault(Durability::kFull)
        .AsList();
inline const auto kPageSize =
    Flag("page-size", takes::PageSize(), "InnoDB's page size: 4k, 8k, 16k, 32k or 64k")
        .WithDefault(kDefaultPageSize);
inline const auto kServerCpus =
    Flag("server-cpus", takes::Cpus(), "Keep the server on these CPUs, and --pin auto off them");

inline const auto kTables = Flag("tables", takes::Count(1, kMostTables),
                                 "How many; for a catalog that exists, what its manifest says")
                                .WithDefault(kDefaultTables)
                                .AsList();
inline const auto kTablesPerSchema =
    Flag("tables-per-schema", takes::Count(1, kMostTables), "How many share a schema")
        .WithDefault(kDefaultTablesPerSchema);
inline const auto kPrefix =
    Flag("prefix", takes::Prefix(), "The schemas are NAME, NAME_0, NAME_1 and so on")
        .WithDefault(std::string(kDefaultPrefix));
inline const auto kLayout = Flag("layout", takes::OneOf("LAYOUT", kLayoutChoices),
                                 "file per table, general tablespace per schema, system, or auto")
                                .WithDefault(LayoutChoice::kAuto)
                                .AsList();
inline const auto kEngine = Flag("engine", takes::Text("NAME"), "Storage engine")
                                .WithDefault(std::string(kInnoDb))
                                .AsList();
inline const auto kShape = Flag("shape", takes::BuiltInShape(), ListShapes())
                               .WithDefault(FindShape(kDefaultShape).value())
                               .AsList();
inline const auto kDdl = Flag("ddl", takes::Path("FILE"),
                              "Your own CREATE TABLE, as mysqldump or SHOW CREATE TABLE prints it")
                             .AsInput()
                             .Once();

inline const auto kTenant =
    Flag("tenant", takes::Path("FILE"), "Your own schema, as a dump or an install script has it")
        .AsInput()
        .Once();
inline const auto kTenants =
    Flag("tenants", takes::Count(1, kMostTables), "How many schemas, in place of --tables")
        .AsList();
inline const auto kTenantRows = Flag("tenant-rows", takes::Count(0, kMostTables),
                                     "Generate at least so many rows in each table");
inline const auto kTenantAccounts = Flag("tenant-accounts", takes::Nothing(),
                                         "An account and a grant for each schema (sandbox only)");

inline const auto kThreads =
    Flag("threads", takes::Count(1, 4096), "Workers, each with a connection")
        .WithDefault(kDefaultThreads)
        .AsList();
inline const auto kPin =
    Flag("pin", takes::Text("auto|off|CPULIST"), "Pin each worker to one CPU").WithDefault("auto");
inline const auto kTimeout =
    Flag("timeout", takes::Time(), "Give up on a server that is silent for this long")
        .WithDefault(Endpoint().timeout);

inline const auto kPaired =
    Flag("paired", takes::Nothing(),
         "Let the two values of a list take turns on two servers, to tell small differences");
inline const auto kPrecision = Flag("precision", takes::Percent(0.1),
                                    "End a paired comparison once its ratio is known this well")
                                   .WithDefault(1.5);

inline const auto kOut =
    Flag("out", takes::Path("DIR"), "Keep the whole run: results, their series, and profiles");
inline const auto kReport =
    Flag("report", takes::Nothing(), "End with report.html in the folder of --out");
inline const auto kBenchmarkOut =
    Flag("benchmark_out", takes::Path("FILE"), "Write Google Benchmark JSON to a file");
inline const auto kBenchmarkFormat = Flag("benchmark_format", takes::OneOf("FORMAT", kFormats),
                                          "console or json, on standard output")
                                         .WithDefault(Format::kConsole);
inline const auto kBenchmarkOutFormat =
    Flag("benchmark_out_format", takes::OneOf("FORMAT", kFormats),
         "json or console, in the file of --benchmark_out")
        .WithDefault(Format::kJson);
inline const auto kRepetitions =
    Flag("benchmark_repetitions", takes::Count(1, 1000), "Go through all cases N times")
        .WithDefault(1);
inline const auto kProfiled =
    Flag("profiled", takes::OneOf("no|yes", kYesOrNo), "no,yes shows what --profile costs")
        .WithDefault(YesOrNo::kYes)
        .AsList();
inline const auto kLockSource = Flag("lock-source", takes::OneOf("SOURCE", kLockSources),
                                     "ebpf, performance-schema, or auto: eBPF where it is allowed")
                                    .WithDefault(LockSource::kAuto);
inline const auto kDryRun =
    Flag("dry-run", takes::Nothing(), "Print the plan, its time and sample SQL; change nothing");
inline const auto kQuiet =
    Flag("quiet", takes::Nothing(), "No progress and no notes; warnings and results stay");

}  // namespace flag

struct FlagGroup {
  std::string_view title;
  std::vector<const AnyFlag*> flags;
};

const FlagGroup& ServerFlags();
const FlagGroup& SandboxFlags();
const FlagGroup& CatalogFlags();
const FlagGroup& ModeFlags();  // Of all modes together.

// Every flag, once, in the order of --help.
std::vector<FlagGroup> FlagGroups();
std::vector<const AnyFlag*> AllFlags();

}  // namespace mtbench
