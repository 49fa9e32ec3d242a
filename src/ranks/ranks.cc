#include "mtbench/ranks/ranks.h"

#include <condition_variable>

#include "mtbench/base/machine.h"
#include "mtbench/base/record_codec.h"
#include "ranks/seal.h"
#include "ranks/world.h"

namespace mtbench {

struct Greeting {
  std::string build;
  std::string host;
  std::string boot;
  SealKey key{};
};

void Fields(Greeting& greeting, const Field& field) {
  field("build", greeting.build);
  field("host", greeting.host);
  field("boot", greeting.boot);
  field("key", greeting.key);
}

namespace {

enum Tag : int { kMessage, kBeat, kGoodbye };

constexpr std::chrono::milliseconds kBeatInterval(200);

// MPI's own waits spin, and would take a CPU from the workers. An answer mostly comes at once.
void PauseAfter(Duration waited) {
  std::this_thread::sleep_for(std::clamp<Duration>(waited / 2, 200us, 2ms));
}

}  // namespace

std::optional<size_t> LaunchedRanks() {
  // Of Open MPI, of MPICH and its kin, and of Slurm's srun.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const auto size = ParseNumber<size_t>(Environment(name).value_or(""))) return size;
  }
  return std::nullopt;
}

Ranks::Ranks() : world_(World::Join()), rank_(world_->rank()) {
  const KeyPair keys = KeyPair::AtRandom();
  const Greeting own{MTBENCH_VERSION, Printable(HostName()),
                     RestOfLine("/proc/sys/kernel/random/boot_id", ""), keys.shown};
  std::optional<size_t> stranger;
  for (const std::string& bytes : world_->Exchange(EncodeRecord(own))) {
    const auto other = DecodeRecord<Greeting>(bytes);
    if (other.build != own.build) stranger = size();
    const bool is_peer = (rank_ == 0) != members_.empty();
    members_.push_back(
        {other.host, other.boot, is_peer ? std::make_unique<Seal>(keys, other.key) : nullptr});
  }
  if (stranger || size() != LaunchedRanks()) world_->Finalize();
  if (stranger)
    throw Refusal("{} has another version of mtbench than {}; install the same on all",
                  Describe(*stranger), Describe(rank_));
  if (size() != LaunchedRanks())
    throw Refusal(
        "this mtbench was built with {}, which does not find the other ranks. Start it with that "
        "library's own mpirun, or with srun --mpi=pmix or --mpi=pmi2",
        MpiName().value());
  heart_ = std::jthread([this](const std::stop_token& stop) { Beat(stop); });
}

Ranks::~Ranks() = default;

std::string Ranks::Describe(size_t rank) const {
  return fmt::format("rank {} on {}", rank, HostOf(rank));
}

void Ranks::SetTimeout(Duration timeout) {
  const std::scoped_lock lock(mutex_);
  timeout_ = timeout;
}

void Ranks::Check() {
  const std::scoped_lock lock(mutex_);
  Collect();
  for (size_t rank = 0; rank < size(); ++rank) ThrowIfDead(rank);
}

void Ranks::Send(size_t to, std::string_view message) {
  std::string sealed = members_[to].seal->Close(message);
  const std::scoped_lock lock(mutex_);
  world_->Send(to, {kMessage, std::move(sealed)});
}

std::optional<std::string> Ranks::Receive(size_t from, Clock::time_point deadline) {
  Member& member = members_[from];
  for (const Clock::time_point start = Clock::now();; PauseAfter(Clock::now() - start)) {
    const std::scoped_lock lock(mutex_);
    Collect();
    if (!member.inbox.empty()) {
      const std::string sealed = std::move(member.inbox.front());
      member.inbox.pop_front();
      return member.seal->Open(sealed);
    }
    ThrowIfDead(from);
    if (member.has_left || Clock::now() >= deadline) return std::nullopt;
  }
}

void Ranks::Leave(int exit_status) {
  heart_ = {};
  try {
    // Rank 0 goes first. Another comes here before that only if it has failed by itself.
    if (rank_ != 0 && !members_[0].has_left) return world_->Abort(kExitFailed);
    for (size_t rank = 0; rank < size(); ++rank) {
      if (members_[rank].seal) world_->Send(rank, {kGoodbye});
    }
    for (size_t rank = 0; rank < size(); ++rank) {
      while (members_[rank].seal && !members_[rank].has_left) Receive(rank);
    }
    world_->Finalize();
  } catch (const Error&) {
    world_->Abort(exit_status);
  }
}

// The beats of rank 0 carry its timeout.
void Ranks::Beat(const std::stop_token& stop) {
  std::condition_variable_any never;
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    for (size_t rank = 0; rank < size(); ++rank) {
      if (members_[rank].seal) world_->Send(rank, {kBeat, std::to_string(timeout_.count())});
    }
    Collect();
    never.wait_for(lock, stop, kBeatInterval, [] { return false; });
  }
}

void Ranks::Collect() {
  for (auto& [from, packet] : world_->Collect()) {
    Member& member = members_[from];
    member.last_heard = Clock::now();
    if (packet.tag == kMessage) member.inbox.push_back(std::move(packet.bytes));
    if (packet.tag == kBeat && from == 0) timeout_ = Duration(NumberIn(packet.bytes));
    if (packet.tag == kGoodbye) member.has_left = true;
  }
}

void Ranks::ThrowIfDead(size_t rank) const {
  const Member& member = members_[rank];
  if (member.seal && !member.has_left && Clock::now() - member.last_heard > timeout_)
    throw Failure(
        "{} has given no sign of life for {}, so it is dead, frozen or cut off; if it is only "
        "slow, raise --timeout",
        Describe(rank), FormatDuration(timeout_));
}

}  // namespace mtbench
