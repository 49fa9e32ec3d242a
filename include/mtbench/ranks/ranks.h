#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <thread>

#include "mtbench/base/error.h"
#include "mtbench/base/text.h"
#include "mtbench/base/units.h"

namespace mtbench {

// A rank is one of the processes that a launcher, such as mpirun or srun, has started together.
// Gives their number, or nothing if no launcher has started this process.
std::optional<size_t> LaunchedRanks();

// The name and version of the MPI library in use. Nothing in a build without one.
std::optional<std::string> MpiName();

class Seal;
class World;

// The ranks of a run, as one of them sees them. Rank 0 talks to each of the others, and those only
// to rank 0. Messages are encrypted, and keep their order. A thread of its own tells the other side
// that this rank lives, so no wait for a dead or frozen one is endless. Main thread only.
class Ranks : Uncopyable {
 public:
  // Returns once all have called it. Throws Refusal if this build cannot join them.
  Ranks();
  ~Ranks();

  size_t rank() const { return rank_; }
  size_t size() const { return members_.size(); }
  const std::string& HostOf(size_t rank) const { return members_[rank].host; }
  std::string Describe(size_t rank) const;  // "rank 2 on loader-b"
  // Whether the two run under one kernel, and so share its CPUs.
  bool ShareMachine(size_t a, size_t b) const { return members_[a].boot == members_[b].boot; }

  // For rank 0: after so long a silence, any rank takes another for dead.
  void SetTimeout(Duration timeout);
  // Throws Failure if one is.
  void Check();

  // Does not wait for its delivery.
  void Send(size_t to, std::string_view message);
  // Nothing if `deadline` has come, or if rank 0 has left. Throws Failure if `from` is dead.
  std::optional<std::string> Receive(size_t from,
                                     Clock::time_point deadline = Clock::time_point::max());

  // Each rank must call this last. If one is dead, it ends all of them, with `exit_status`.
  void Leave(int exit_status);

 private:
  struct Member {
    std::string host;
    std::string boot;            // Its kernel's random id.
    std::unique_ptr<Seal> seal;  // Null unless this rank talks to it.
    std::deque<std::string> inbox{};
    Clock::time_point last_heard = Clock::now();
    bool has_left = false;
  };

  void Beat(const std::stop_token& stop);
  // The caller of these holds the mutex.
  void Collect();
  void ThrowIfDead(size_t rank) const;

  std::mutex mutex_;  // Guards MPI, the timeout, and what changes in a member.
  std::unique_ptr<World> world_;
  size_t rank_ = 0;
  std::deque<Member> members_;
  Duration timeout_ = std::chrono::minutes(2);
  std::jthread heart_;
};

}  // namespace mtbench
