#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "mtbench/db/server_info.h"
#include "mtbench/observe/observer.h"

namespace mtbench {

// Follows an insert load second by second: the size of its data against the buffer pool, and the
// pages read and written per row. Reports how much of the early rate remained. The size is that of
// the pages that InnoDB created meanwhile, server-wide. Borrows the connection.
class DataGrowth : public Observer {
 public:
  DataGrowth(Connection& admin, const ServerInfo& server);

  void Start() override { first_ = ReadGlobalStatus(admin_); }
  void Sample(const Snapshot& so_far, Counters& line) override;
  void Report(Result& result) override;

  // As of the last sample. Any thread may ask.
  uint64_t data_bytes() const { return data_bytes_; }

 private:
  // Totals since the start.
  struct Point {
    double seconds = 0;
    double rows = 0;
    double bytes = 0;
    double page_reads = 0;
    double page_writes = 0;
  };

  double RateBetween(size_t from, size_t to) const;

  Connection& admin_;
  uint64_t page_size_;
  double pool_bytes_;
  NamedValues first_;
  std::vector<Point> points_{Point{}};
  std::atomic<uint64_t> data_bytes_{0};
};

}  // namespace mtbench
