#include "mtbench/observe/bystander.h"

#include <atomic>
#include <thread>

#include "mtbench/base/signals.h"

namespace mtbench {
namespace {

constexpr double kSelectsPerSecond = 50;

class Bystander : public Observer {
 public:
  Bystander(const Endpoint& endpoint, const std::string& table)
      : client_(endpoint, Connection::Batching::kOff),
        sql_(fmt::format("SELECT id FROM {} WHERE id=1", table)),
        before_(SelectFor(std::chrono::seconds(2))) {
    if (before_.failure) std::rethrow_exception(before_.failure);
  }

  Bystander(const Bystander&) = delete;
  Bystander& operator=(const Bystander&) = delete;

  ~Bystander() override {
    ended_ = Clock::time_point::min();
    client_.connection().Abort();
  }

  void Start() override {
    started_ = Clock::now();
    thread_ = std::jthread([this] { during_ = SelectFor(std::chrono::days(365)); });
  }

  void Stop() override { ended_ = Clock::now(); }

  void Report(Result& result) override {
    thread_.join();
    if (during_.failure) std::rethrow_exception(during_.failure);
    std::string text;
    for (const auto& [when, run] : {std::pair{"before", &before_}, {"during", &during_}}) {
      const Histogram& latency = run->latency;
      result.counters[fmt::format("bystander_{}_p50_us", when)] = Micros(latency.Percentile(0.5));
      result.counters[fmt::format("bystander_{}_p99_us", when)] = Micros(latency.Percentile(0.99));
      result.counters[fmt::format("bystander_{}_max_us", when)] = Micros(latency.max());
      text += fmt::format("{}{}: p50 {}, p99 {}, max {} ({} selects)", text.empty() ? "" : "\n",
                          when, FormatDuration(latency.Percentile(0.5)),
                          FormatDuration(latency.Percentile(0.99)), FormatDuration(latency.max()),
                          FormatCount(run->operations));
    }
    result.findings.push_back({"Bystander", text});
  }

 private:
  Measurement SelectFor(Duration duration) {
    // Every select that was due before the phase ended is sent, so that a stall shows in full.
    const Step step = [this, sent = uint64_t{0}]() mutable {
      client_.Run(sql_);
      const bool due = started_ + FromSeconds(Ratio(++sent, kSelectsPerSecond)) < ended_.load();
      return StepResult{.succeeded = 1, .finished = !due};
    };
    return RunWorkers({{step, [this] { client_.connection().Abort(); }}},
                      {duration, kSelectsPerSecond}, {},
                      [](const Snapshot&) { ThrowIfInterrupted(); });
  }

  Client client_;
  std::string sql_;
  Clock::time_point started_;
  std::atomic<Clock::time_point> ended_{Clock::time_point::max()};
  Measurement before_;
  Measurement during_;
  std::jthread thread_;  // Last, so that it is joined first.
};

}  // namespace

std::shared_ptr<Observer> ObserveAsBystander(const Endpoint& endpoint, const std::string& table) {
  return std::make_shared<Bystander>(endpoint, table);
}

}  // namespace mtbench
