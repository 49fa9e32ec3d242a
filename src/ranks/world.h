#pragma once

#include <memory>
#include <optional>

#include "mtbench/base/error.h"
#include "mtbench/base/lists.h"

namespace mtbench {

// All that mtbench uses of MPI. Any thread may call it, but only one at a time.
class World : Uncopyable {
 public:
  struct Packet {
    int tag = 0;
    std::string bytes;
  };

  // Throws Refusal in a build without MPI.
  static std::unique_ptr<World> Join();
  virtual ~World() = default;

  virtual size_t rank() const = 0;
  // What each rank has given, once all have.
  virtual Strings Exchange(std::string_view own) = 0;

  // These two never wait, since the other side may be frozen. A packet that cannot be delivered is
  // dropped, and the silence shows that.
  virtual void Send(size_t to, Packet packet) = 0;
  // What has arrived, and from whom, in the order in which each has sent it.
  virtual std::vector<std::pair<size_t, Packet>> Collect() = 0;

  virtual void Finalize() = 0;  // Waits for all ranks.
  virtual void Abort(int exit_status) = 0;
};

}  // namespace mtbench
