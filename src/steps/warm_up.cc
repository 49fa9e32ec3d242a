#include "mtbench/steps/warm_up.h"

#include <algorithm>
#include <atomic>

namespace mtbench {
namespace {

// First uses must be too rare to show in a p99.
constexpr double kSteadyFill = 0.005;
constexpr uint64_t kLeastToJudgeFill = 200;

class FillWatch : public Observer {
 public:
  FillWatch(Node& node, const WarmUpBounds& bounds) : node_(node), bounds_(bounds) {}

  void Start() override { status_ = ReadGlobalStatus(node_.admin()); }

  void Sample(const Snapshot& so_far, Figures& /*line*/) override {
    if (is_over_) return;
    is_over_ = so_far.elapsed >= std::max(bounds_.least, bounds_.most) ||
               (bounds_.memory && node_.local().ResidentBytes() > bounds_.memory);
    const uint64_t operations = so_far.operations - operations_;
    if (operations < kLeastToJudgeFill) return;

    NamedValues status = ReadGlobalStatus(node_.admin());
    is_steady_ = Ratio(CacheFill(status_, status), operations) < kSteadyFill;
    per_second_ = Ratio(operations, Seconds(so_far.elapsed - elapsed_));
    if (is_steady_ && so_far.elapsed >= bounds_.least &&
        so_far.operations >= bounds_.least_operations)
      is_over_ = true;
    status_ = std::move(status);
    operations_ = so_far.operations;
    elapsed_ = so_far.elapsed;
  }

  bool is_over() const { return is_over_.load(std::memory_order_relaxed); }  // From any thread.

  Warmth After(const Measurement& measured) const {
    return {measured, is_steady_, per_second_.value_or(measured.PerSecond())};
  }

 private:
  Node& node_;
  WarmUpBounds bounds_;
  std::atomic<bool> is_over_{false};
  bool is_steady_ = false;
  std::optional<double> per_second_;

  // When the fill was last judged.
  NamedValues status_;
  uint64_t operations_ = 0;
  Duration elapsed_{};
};

}  // namespace

Warmth WarmUp(Trial& trial, Phase phase, const WarmUpBounds& bounds) {
  const auto watch = std::make_shared<FillWatch>(trial.node(), bounds);
  phase.title = "Warming up until the caches are steady";
  phase.observers.push_back(watch);
  phase.lead.make_step = [&watch, make = phase.lead.make_step](Client& client, size_t worker) {
    return Step(
        [&watch, step = make(client, worker)] { return watch->is_over() ? kFinished : step(); });
  };
  return watch->After(trial.Prepare(phase));
}

uint64_t CacheFill(const NamedValues& before, const NamedValues& after) {
  const auto rise = [&](std::string_view name) {
    return after.RiseSince(before, name).value_or(0);
  };
  // Inserts take free pages too, and a full pool reads without end.
  const uint64_t pages_taken = before.RiseSince(after, "Innodb_buffer_pool_pages_free").value_or(0);
  return rise("Open_tables") + rise("Open_table_definitions") +
         std::min(pages_taken, rise("Innodb_buffer_pool_reads"));
}

}  // namespace mtbench
