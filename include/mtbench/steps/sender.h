#pragma once

#include "mtbench/observe/cache_counters.h"
#include "mtbench/trial/case_part.h"
#include "mtbench/trial/trial.h"

namespace mtbench {

// A load on all connections of a trial. It borrows the trial, and must outlive its phases.
class Sender {
 public:
  virtual ~Sender() = default;

  // A phase without a schedule. With one seed, phases with the same `stream` make the same choices.
  virtual Phase Over(uint64_t stream) = 0;
  // Lets a phase report what the caches did. Null if the load uses no table.
  virtual std::shared_ptr<const CacheCounters> ObserveCaches(Phase& /*phase*/) { return nullptr; }
  // Gives the row of the latest phase its doubts about the work. Throws Failure if none was done.
  virtual void Check(Result& /*row*/) {}
  // Gives each kind of work in that phase a row of its own.
  virtual void Itemise(Result& /*whole*/) {}
};

// One kind of load, as a part of a case.
class Sendable : public CasePart {
 public:
  // The trial must have its connections. Throws Refusal.
  virtual std::unique_ptr<Sender> Open(Trial& trial) const = 0;
  // What it sends, in words, if the mode's name does not say.
  virtual std::string Describe(size_t /*connections*/) const { return ""; }
};

class MissingRow : public PartialStep {
 public:
  using PartialStep::PartialStep;
};

// One round trip with the statements of `sql`, which begin at the offsets `starts`. Each must give
// `rows_each` rows, or this throws MissingRow. If one fails, those before it still count. A
// rejected row does not, and fails nothing.
StepResult SendBatch(Client& client, std::string_view sql, std::span<const size_t> starts,
                     uint32_t rows_each);

}  // namespace mtbench
