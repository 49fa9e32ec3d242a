#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mtbench/flags/arguments.h"
#include "mtbench/workloads/bench.h"

namespace mtbench {

// What one case does, with its flags read and checked. A workload starts no threads, reads no
// clocks and prints nothing: it describes phases to the Bench.
class Workload {
 public:
  virtual ~Workload() = default;

  virtual void Run(Bench& bench) const = 0;

  // What its timed phases send, for --dry-run, in the form that SqlTemplate reads.
  virtual std::vector<std::string> SampleSql(const CatalogSpec& spec,
                                             const Dialect& dialect) const = 0;

  // What its rows' names say besides the tables, the layout and the threads.
  virtual Labels RowLabels(const CatalogSpec& /*spec*/) const { return {}; }

  // The size of a new catalog if --tables is not given. `server` is null before there is one.
  virtual uint64_t DefaultTables(const ServerInfo* /*server*/) const { return kDefaultTables; }

  // Throws Refusal if it cannot run here. Called before anything is changed.
  virtual void Check(Bench& /*bench*/) const {}

  struct Needs {
    std::vector<std::string>
        privileges{};              // On the catalog's schemas, beyond making and dropping them.
    std::optional<Shape> shape{};  // If it works on one shape only.
    Connection::Batching batching = Connection::Batching::kOff;
  };
  virtual Needs needs() const { return {}; }
};

enum class CatalogUse {
  kNone,
  kCreates,  // Making the tables is what it measures. They stay.
  kUses,     // Works on the tables, after making the missing ones.
  kDrops,    // Dropping the tables is what it measures.
  kBorrows,  // Makes a new catalog and drops it again.
};

// One value of --mode.
struct Mode {
  bool Takes(const Flag& flag) const { return std::count(flags.begin(), flags.end(), &flag) > 0; }

  std::string_view name;
  std::string_view summary;
  CatalogUse catalog_use;
  size_t default_threads = 4;
  std::vector<const Flag*> flags{};  // Beyond those that every mode takes.
  std::unique_ptr<Workload> (*make)(const Arguments& arguments);  // Throws UsageError.
  // What the cases of a sweep show together, if that is more than their ratios.
  std::vector<Finding> (*conclude)(const std::vector<const Result*>& results) = nullptr;
};

template <typename Implementation>
std::unique_ptr<Workload> Make(const Arguments& arguments) {
  return std::make_unique<Implementation>(arguments);
}

// In the order of --help.
const std::vector<Mode>& Modes();

}  // namespace mtbench
