#include "mtbench/observe/data_growth.h"

#include <algorithm>

namespace mtbench {

DataGrowth::DataGrowth(Connection& admin, const ServerInfo& server)
    : admin_(admin),
      page_size_(server.page_size()),
      pool_bytes_(
          static_cast<double>(server.settings.Number("innodb_buffer_pool_size").value_or(0))) {}

void DataGrowth::Sample(const Snapshot& so_far, Counters& line) {
  const NamedValues status = ReadGlobalStatus(admin_);
  const auto rise = [&](std::string_view name) {
    const auto value = status.RiseSince(first_, name);
    if (!value) throw Failure("the server does not show {}, which --mode growth goes by", name);
    return static_cast<double>(*value);
  };
  const Point before = points_.back();
  const Point& now =
      points_.emplace_back(Point{Seconds(so_far.elapsed), static_cast<double>(so_far.operations),
                                 rise("Innodb_pages_created") * static_cast<double>(page_size_),
                                 rise("Innodb_pages_read"), rise("Innodb_pages_written")});
  data_bytes_ = static_cast<uint64_t>(now.bytes);
  line["data_bytes"] = now.bytes;
  line["pool_bytes"] = pool_bytes_;
  if (const double rows = now.rows - before.rows; rows > 0) {
    line["page_reads_per_op"] = (now.page_reads - before.page_reads) / rows;
    line["page_writes_per_op"] = (now.page_writes - before.page_writes) / rows;
  }
}

double DataGrowth::RateBetween(size_t from, size_t to) const {
  return Ratio(points_[to].rows - points_[from].rows, points_[to].seconds - points_[from].seconds);
}

void DataGrowth::Report(Result& result) {
  const Point& end = points_.back();
  result.counters["data_bytes"] = end.bytes;
  result.counters["pool_bytes"] = pool_bytes_;
  result.counters["page_reads_per_op"] = result.PerOperation(end.page_reads);
  result.counters["page_writes_per_op"] = result.PerOperation(end.page_writes);
  result.findings.push_back(
      {"Data", fmt::format("{}, {:.1f} times the buffer pool of {}", FormatBytes(end.bytes),
                           Ratio(end.bytes, pool_bytes_), FormatBytes(pool_bytes_))});
  result.findings.push_back({"Pages", fmt::format("{:.3f} read and {:.3f} written per row",
                                                  result.PerOperation(end.page_reads),
                                                  result.PerOperation(end.page_writes))});
  const size_t last = points_.size() - 1;
  if (end.bytes <= pool_bytes_ || last < 4) {
    result.findings.push_back(
        {"Decay", end.bytes <= pool_bytes_
                      ? "this run proves nothing about it: the data never outgrew the buffer pool"
                      : "this run proves nothing about it: it was over within a few seconds"});
    return;
  }

  // Early is while the data fitted into the pool; late is the last fifth of the time.
  const size_t window = std::max<size_t>(2, last / 5);
  size_t early_end = 1;
  while (early_end < last - window && points_[early_end + 1].bytes <= pool_bytes_) ++early_end;
  const double early = RateBetween(0, early_end);
  const double kept = Ratio(RateBetween(last - window, last), early);
  result.counters["rate_kept"] = kept;
  std::string text = fmt::format("{} of the early rate of {} rows/s remained", FormatPercent(kept),
                                 FormatNumber(early));

  if (constexpr double kFallen = 0.75; kept < kFallen) {
    size_t fell = last - window;
    while (fell > 1 && RateBetween(fell - 1, fell + 1) < kFallen * early) --fell;
    result.counters["fell_at_bytes"] = points_[fell].bytes;
    text += fmt::format("; it stayed below {} from {} on", FormatPercent(kFallen),
                        FormatBytes(points_[fell].bytes));
  }
  result.findings.push_back({"Decay", text});
}

}  // namespace mtbench
