#pragma once

#include <string_view>
#include <vector>

#include "mtbench/flags/flag.h"

namespace mtbench {

// The flags that do not belong to particular modes. A default stands in parentheses.
namespace flag {

using enum Flag::Kind;

inline constexpr Flag kMode{"mode", kList, "MODE,...",
                            "What to measure. Several modes run one after the other"};
inline constexpr Flag kConfig{"config", kInput, "FILE",
                              "Take flags from a TOML file; the command line wins"};
inline constexpr Flag kHelp{"help", kSwitch, "", "Print this help", '?'};
inline constexpr Flag kVersion{"version", kSwitch, "", "Print the version and the connector", 'V'};

inline constexpr Flag kHost{"host", kValue, "HOST", "Name or address", 'h'};
inline constexpr Flag kPort{"port", kValue, "PORT", "TCP port (3306)", 'P'};
inline constexpr Flag kSocket{"socket", kValue, "PATH", "Unix socket", 'S'};
inline constexpr Flag kUser{"user", kValue, "NAME", "Account (your login name)", 'u'};
inline constexpr Flag kPassword{"password", kValue, "[TEXT]",
                                "Password; without a value, ask for it", 'p'};
inline constexpr Flag kDefaultsFile{"defaults-file", kInput, "FILE", "Read this option file only"};
inline constexpr Flag kDefaultsExtraFile{"defaults-extra-file", kInput, "FILE",
                                         "Read this option file too"};
inline constexpr Flag kNoDefaults{"no-defaults", kSwitch, "", "Read no option file"};
inline constexpr Flag kSslMode{
    "ssl-mode", kValue, "MODE",
    "DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY (PREFERRED)"};
inline constexpr Flag kSslCa{"ssl-ca", kValue, "FILE",
                             "The authority that signed the server's certificate"};
inline constexpr Flag kSslCert{"ssl-cert", kValue, "FILE", "The client's certificate"};
inline constexpr Flag kSslKey{"ssl-key", kValue, "FILE", "The client's key"};
inline constexpr Flag kGetServerPublicKey{"get-server-public-key", kSwitch, "",
                                          "Allow a first caching_sha2_password login without TLS"};
inline constexpr Flag kAllowSetGlobal{
    "allow-set-global", kSwitch, "",
    "Allow changes to global settings, which are undone afterwards"};

inline constexpr Flag kSandbox{"sandbox", kValue, "DIR",
                               "Keep the sandbox here for the next run (a temporary folder)"};
inline constexpr Flag kSandboxParent{"sandbox-parent", kList, "DIR,...",
                                     "Where the temporary folder goes ($TMPDIR, or /var/tmp)"};
inline constexpr Flag kMysqld{"mysqld", kList, "PATH,...",
                              "The server program (the installed mariadbd or mysqld)"};
inline constexpr Flag kServerOption{"server-option", kRepeated, "NAME=VALUE",
                                    "A setting for the server; repeat for more"};
inline constexpr Flag kVaryOption{"vary-option", kRepeated, "NAME=A,B,...",
                                  "A setting with a case for each value; repeat for more"};
inline constexpr Flag kDurability{
    "durability", kList, "LEVEL,...",
    "full: the server's defaults; relaxed: as for CI; off: no syncs (full)"};
inline constexpr Flag kPageSize{"page-size", kValue, "SIZE",
                                "InnoDB's page size: 4k, 8k, 16k, 32k or 64k (16k)"};
inline constexpr Flag kServerCpus{"server-cpus", kValue, "CPULIST",
                                  "Keep the server on these CPUs, and --pin auto off them"};

inline constexpr Flag kTables{"tables", kList, "N,...",
                              "How many (what the manifest says, or 1000)"};
inline constexpr Flag kTablesPerSchema{"tables-per-schema", kValue, "N",
                                       "How many share a schema (100)"};
inline constexpr Flag kPrefix{"prefix", kValue, "NAME",
                              "The schemas are NAME, NAME_0, NAME_1 and so on (mtbench)"};
inline constexpr Flag kLayout{
    "layout", kList, "LAYOUT,...",
    "file per table, general tablespace per schema, system, or auto (auto)"};
inline constexpr Flag kEngine{"engine", kList, "NAME,...", "Storage engine (InnoDB)"};
inline constexpr Flag kShape{"shape", kList, "NAME,...",
                             "sbtest, int, int-pk, wide, fk or trigger (sbtest)"};
inline constexpr Flag kDdl{"ddl", kInput, "FILE",
                           "Your own CREATE TABLE, as mysqldump or SHOW CREATE TABLE prints it"};

inline constexpr Flag kThreads{
    "threads", kList, "N,...",
    "Workers, each with a connection (4; 1 for cache, fsync and metadata)"};
inline constexpr Flag kPin{"pin", kValue, "auto|off|CPULIST", "Pin each worker to one CPU (auto)"};
inline constexpr Flag kSeed{"seed", kValue, "N", "Repeats the sequence of tables (1)"};
inline constexpr Flag kTimeout{"timeout", kValue, "DURATION",
                               "Give up on a server that is silent for this long (120s)"};

inline constexpr Flag kOut{"out", kValue, "DIR",
                           "Keep the whole run: result.json, series.jsonl, profiles"};
inline constexpr Flag kReport{"report", kSwitch, "", "End with report.html in the folder of --out"};
inline constexpr Flag kBenchmarkOut{"benchmark_out", kValue, "FILE",
                                    "Write Google Benchmark JSON to a file"};
inline constexpr Flag kBenchmarkFormat{"benchmark_format", kValue, "FORMAT",
                                       "console or json, on standard output (console)"};
inline constexpr Flag kRepetitions{"benchmark_repetitions", kValue, "N",
                                   "Go through all cases N times (1)"};
inline constexpr Flag kProfile{"profile", kRepeated, "cpu,locks",
                               "Profile the server during each timed phase; needs --out"};
inline constexpr Flag kLockSource{
    "lock-source", kValue, "SOURCE",
    "ebpf, performance-schema, or auto: eBPF where it is allowed (auto)"};
inline constexpr Flag kDryRun{"dry-run", kSwitch, "",
                              "Print the plan and sample SQL, and change nothing"};
inline constexpr Flag kForce{"force", kSwitch, "",
                             "Go ahead in spite of risks; never past a name that is taken"};
inline constexpr Flag kQuiet{"quiet", kSwitch, "",
                             "No progress and no notes; warnings and results stay"};

}  // namespace flag

struct FlagGroup {
  std::string_view title;
  std::vector<const Flag*> flags;
};

const FlagGroup& ServerFlags();
const FlagGroup& SandboxFlags();
const FlagGroup& CatalogFlags();
const FlagGroup& ModeFlags();  // Of all modes together.

// Every flag, once, in the order of --help.
std::vector<FlagGroup> FlagGroups();
std::vector<const Flag*> AllFlags();

}  // namespace mtbench
