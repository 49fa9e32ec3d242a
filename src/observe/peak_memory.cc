#include "mtbench/observe/peak_memory.h"

#include <algorithm>

namespace mtbench {
namespace {

constexpr FindingKind kPeakOfMemory{"peak_memory", "Peak memory", "{bytes} in the server"};

}  // namespace

void PeakMemory::Start() {
  record_before_ = server_.PeakResidentBytes();
  sampler_ = std::jthread([this](const std::stop_token& stop) {
    for (Look(); !stop.stop_requested(); Look())
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
  });
}

void PeakMemory::Stop() {
  sampler_ = {};
  if (const auto record = server_.PeakResidentBytes(); record && record > record_before_)
    most_ = std::max(most_, *record);
}

void PeakMemory::Look() { most_ = std::max(most_, server_.ResidentBytes().value_or(0)); }

std::optional<double> PeakMemory::bytes() const {
  return most_ > 0 ? std::optional<double>(most_) : std::nullopt;
}

void PeakMemory::ReportPeak(std::optional<double> bytes, Result& result) {
  if (result.figures.Has(metric::kPeakMemory)) return;
  result.figures.Set(metric::kPeakMemory, bytes);
  if (bytes) result.findings.push_back({kPeakOfMemory, {{"bytes", as::Bytes(*bytes)}}});
}

}  // namespace mtbench
