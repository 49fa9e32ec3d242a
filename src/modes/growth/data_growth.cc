#include "modes/growth/data_growth.h"

#include "mtbench/observe/cache_counters.h"

namespace mtbench {
namespace {

constexpr Metric kPoolSize{"pool_bytes", Unit::kBytes, Better::kNeither, "buffer pool"};
constexpr Metric kPageWrites{"page_writes_per_op", Unit::kNumber, Better::kLower,
                             "pages written/op"};

constexpr FindingKind kDataAgainstPool{"data", "Data",
                                       "{data}, {factor} times the buffer pool of {pool}"};
constexpr FindingKind kPagesPerRow{"pages", "Pages", "{read} read and {written} written per row"};

}  // namespace

DataGrowth::DataGrowth(Connection& admin, const ServerInfo& server)
    : admin_(admin),
      page_size_(server.page_size()),
      pool_bytes_(
          static_cast<double>(server.settings.Number("innodb_buffer_pool_size").value_or(0))) {}

void DataGrowth::Sample(const Snapshot& so_far, Figures& line) {
  const NamedValues status = ReadGlobalStatus(admin_);
  const auto rise = [&](std::string_view name) {
    const auto value = status.RiseSince(first_, name);
    if (!value) throw Failure("the server does not show {}, which --mode growth goes by", name);
    return static_cast<double>(*value);
  };
  const GrowthPoint before = points_.back();
  const GrowthPoint& now = points_.emplace_back(
      GrowthPoint{Seconds(so_far.elapsed), static_cast<double>(so_far.operations),
                  rise("Innodb_pages_created") * static_cast<double>(page_size_),
                  rise("Innodb_pages_read"), rise("Innodb_pages_written")});
  data_bytes_ = static_cast<uint64_t>(now.bytes);
  line.Set(metric::kDataSize, now.bytes);
  line.Set(kPoolSize, pool_bytes_);
  if (const double rows = now.rows - before.rows; rows > 0) {
    line.Set(metric::kPageReads, (now.page_reads - before.page_reads) / rows);
    line.Set(kPageWrites, (now.page_writes - before.page_writes) / rows);
  }
}

void DataGrowth::Report(Result& result) {
  const GrowthPoint& end = points_.back();
  const double read = result.PerOperation(end.page_reads);
  const double written = result.PerOperation(end.page_writes);
  result.figures.Set(metric::kDataSize, end.bytes);
  result.figures.Set(kPoolSize, pool_bytes_);
  result.figures.Set(metric::kPageReads, read);
  result.figures.Set(kPageWrites, written);
  result.findings.push_back({kDataAgainstPool,
                             {{"data", as::Bytes(end.bytes)},
                              {"factor", as::Factor(Ratio(end.bytes, pool_bytes_))},
                              {"pool", as::Bytes(pool_bytes_)}}});
  result.findings.push_back(
      {kPagesPerRow, {{"read", as::Fine(read)}, {"written", as::Fine(written)}}});
  ReportDecay(points_, pool_bytes_, result);
}

}  // namespace mtbench
