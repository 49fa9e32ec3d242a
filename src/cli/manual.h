#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "mtbench/flags/arguments.h"

namespace mtbench {

// What --help, the manual page and the completion say, beyond the declarations of flags and modes.

inline constexpr std::string_view kPurpose =
    "Measures what very many tables cost on a MySQL or MariaDB server. Unless you name your own, "
    "it "
    "starts a private one, the sandbox.";
inline constexpr std::string_view kNotation =
    "Counts are written like 1000000, 1M or 250k, and durations like 90s, 5m or 250ms. Lists "
    "(,...) "
    "run every combination. Defaults stand in parentheses.";
inline constexpr std::string_view kWhatIsSafe =
    "Drop removes only the catalog's own objects, from the schemas that mtbench made. SQL of your "
    "own runs on a login that reaches only those schemas.";
inline constexpr std::string_view kExitStatuses =
    "0 done; 1 the run failed; 2 bad usage; 3 refused before any change; 128+N signal N.";
inline constexpr std::array kExamples = {
    "mtbench --mode checkup --tenant schema.sql --server-config my.cnf",
    "mtbench --mode create --tables 2k --layout file,system",
    "mtbench --mode create --tables 5k --profile cpu,locks --out results",
    "mtbench --mode create,drop --tables 50k --host db.example.com -u bench -p"};

// One value of --mode: a mode, or the checkup.
struct Topic {
  std::string_view name;
  std::string_view summary;
  std::vector<const AnyFlag*> flags;  // Beyond those that every mode takes.
};

std::vector<Topic> Topics();
std::vector<std::string> TopicNames();
// Throws UsageError, with the nearest name.
Topic FindTopic(const std::string& name);

std::string TermOf(const AnyFlag& flag);  // "-h, --host HOST"
// With its default, and those of the modes among `modes` that have another: "(10s; cache 2s)".
std::string DescribeFlag(const AnyFlag& flag, const std::vector<std::string>& modes);

}  // namespace mtbench
