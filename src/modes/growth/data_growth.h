#pragma once

#include <atomic>
#include <vector>

#include "modes/growth/decay.h"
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
  void Sample(const Snapshot& so_far, Figures& line) override;
  void Report(Result& result) override;

  // As of the last sample. Any thread may ask.
  uint64_t data_bytes() const { return data_bytes_; }

 private:
  Connection& admin_;
  uint64_t page_size_;
  double pool_bytes_;
  NamedValues first_;
  std::vector<GrowthPoint> points_{GrowthPoint{}};
  std::atomic<uint64_t> data_bytes_{0};
};

}  // namespace mtbench
