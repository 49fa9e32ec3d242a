// Micro-benchmarks of what a worker does between two round trips.

#include <benchmark/benchmark.h>

#include <memory>

#include "mtbench/catalog/catalog_rows.h"
#include "mtbench/engine/chooser.h"
#include "mtbench/sql/template.h"
#include "mtbench/stats/histogram.h"

namespace mtbench {
namespace {

CatalogSpec MillionTables() { return CatalogRequest().ForNewCatalog(1'000'000, Layout::kFile); }

void ChooseTable(benchmark::State& state) {
  const CatalogSpec spec = MillionTables();
  const auto distribution = static_cast<Distribution>(state.range(0));
  const ActiveSet active(spec, spec.tables, Placement::kSpread);
  Chooser chooser({distribution}, spec.tables, 0, 4, Random(1, 0));
  state.SetLabel(kDistributions.Name(distribution));
  while (state.KeepRunning()) benchmark::DoNotOptimize(active.TableAt(chooser.Next()));
}
BENCHMARK(ChooseTable)->DenseRange(0, kDistributions.names.size() - 1);

void BuildStatement(benchmark::State& state) {
  const CatalogSpec spec = MillionTables();
  const RowSql rows = SampleRowSql(spec.TemplateOf(0));
  StatementWriter writer(spec.Template(state.range(0) == 0 ? rows.select : rows.insert));
  Random random(1, 0);
  state.SetLabel(state.range(0) == 0 ? "select" : "insert");
  while (state.KeepRunning())
    benchmark::DoNotOptimize(writer.For(random.Below(spec.tables), 1234567));
}
BENCHMARK(BuildStatement)->DenseRange(0, 1);

void RecordLatency(benchmark::State& state) {
  const auto recorder = std::make_unique<LatencyRecorder>();
  Random random(1, 0);
  while (state.KeepRunning()) recorder->Record(Duration(random.Below(1'000'000)));
}
BENCHMARK(RecordLatency);

void ReadClock(benchmark::State& state) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(Clock::now());
}
BENCHMARK(ReadClock);

}  // namespace

}  // namespace mtbench
