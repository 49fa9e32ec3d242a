#include "modes/stretches.h"

#include "mtbench/modes/shared_flags.h"

namespace mtbench {
namespace {

constexpr FindingKind kChosenRate{"chosen_rate", "Rate chosen",
                                  "{share} of the {most} a second that a closed loop got done",
                                  Severity::kInfo, "give your application's as --rate"};

// This share of the most leaves room for other work, and to catch up.
constexpr double kLoadBesideOperations = 0.25;
constexpr std::chrono::seconds kTimeToFindRate(1);

}  // namespace

Stretches::Stretches(Trial& trial, Sender& sender, Pacing pacing)
    : trial_(trial), sender_(sender), pacing_(std::move(pacing)) {
  if (!pacing_.rate) pacing_.rate = sender.OwnRate();
}

void Stretches::ChooseRate() {
  if (pacing_.rate) return;
  most_ = trial_.Prepare(Next(kTimeToFindRate, "Choosing a rate")).PerSecond();
  if (Result unused; most_ == 0) sender_.Check(unused);  // Throws, since all failed.
  if (Scheduler* scheduler = trial_.setup().scheduler) most_ = scheduler->AgreeOnRate(*most_);
  pacing_.rate = kLoadBesideOperations * *most_;
}

Measurement Stretches::TimeAlone() {
  Phase phase = Next(pacing_.time, "Timing the load alone");
  phase.name = kAlone;
  return trial_.Prepare(phase);
}

Result& Stretches::Measure(bool counts_syncs) {
  Phase phase = Next(pacing_.time);
  sender_.ObserveCaches(phase);
  if (counts_syncs) phase.observers.push_back(ObserveSyncCounters(trial_.server()));
  phase.with_operations = Phase::WithOperations::kUntilTheyEnd;
  phase.explain = [&](Result& row) {
    ExplainRate(row);
    pacing_.Explain(row);
    sender_.Itemise(row);
    sender_.Check(row);
  };
  return trial_.Measure(phase);
}

void Stretches::GoBeside(Phase& work, const std::string& name, const Snapshot& alone) {
  AddLoadBeside(Next(pacing_.time), alone, name, work);
  work.figures.Set(metric::kTargetRate, pacing_.rate);
  work.observers.push_back(Observe({.report = [this](Result& row) { ExplainRate(row); }}));
}

Phase Stretches::Next(Duration time, std::optional<std::string> title) {
  Phase phase = sender_.Over(stream_++);
  phase.title = std::move(title).value_or(phase.title);
  phase.lead.schedule = pacing_.For(time, trial_.setup().arrival_seed);
  return phase;
}

void Stretches::ExplainRate(Result& row) const {
  if (most_)
    row.Add(kChosenRate("share"_a = as::Share(kLoadBesideOperations), "most"_a = as::Rate(*most_)));
}

}  // namespace mtbench
