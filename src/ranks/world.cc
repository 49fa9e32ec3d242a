#include "ranks/world.h"

#include "mtbench/ranks/ranks.h"

#ifdef MTBENCH_HAS_MPI
#include <mpi.h>

#include <list>
#include <numeric>
#include <set>
#endif

namespace mtbench {

#ifdef MTBENCH_HAS_MPI

namespace {

// The analyser knows no way to end a request but to wait for it.
// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
class MpiWorld : public World {
 public:
  MpiWorld() {
    int threading = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &threading);
    if (threading < MPI_THREAD_SERIALIZED)
      throw Refusal("{} takes calls from one thread only; use another MPI", MpiName().value());
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size_);
  }

  size_t rank() const override { return rank_; }

  Strings Exchange(std::string_view own) override {
    const int size = static_cast<int>(own.size());
    std::vector<int> sizes(size_);
    MPI_Allgather(&size, 1, MPI_INT, sizes.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::vector<int> starts(size_);
    std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), 0);
    std::string all(starts.back() + sizes.back(), '\0');
    MPI_Allgatherv(own.data(), size, MPI_BYTE, all.data(), sizes.data(), starts.data(), MPI_BYTE,
                   MPI_COMM_WORLD);
    Strings parts(size_);
    for (int i = 0; i < size_; ++i) parts[i] = all.substr(starts[i], sizes[i]);
    return parts;
  }

  void Send(size_t to, Packet packet) override {
    Transfer& out = sending_.emplace_back(Transfer{to, std::move(packet)});
    MPI_Isend(out.packet.bytes.data(), static_cast<int>(out.packet.bytes.size()), MPI_BYTE,
              static_cast<int>(to), out.packet.tag, MPI_COMM_WORLD, &out.request);
  }

  std::vector<std::pair<size_t, Packet>> Collect() override {
    while (BeginToReceive()) {
    }
    sending_.remove_if(std::mem_fn(&Transfer::HasEnded));
    std::vector<std::pair<size_t, Packet>> arrived;
    std::set<size_t> held_up;  // By a long packet.
    for (auto in = receiving_.begin(); in != receiving_.end();) {
      if (held_up.contains(in->peer) || !in->HasEnded()) {
        held_up.insert(in++->peer);
      } else {
        arrived.emplace_back(in->peer, std::move(in->packet));
        in = receiving_.erase(in);
      }
    }
    return arrived;
  }

  void Finalize() override {
    for (Transfer& out : sending_) MPI_Wait(&out.request, MPI_STATUS_IGNORE);
    MPI_Finalize();
  }

  void Abort(int exit_status) override { MPI_Abort(MPI_COMM_WORLD, exit_status); }

 private:
  struct Transfer {
    bool HasEnded() {
      int is_done = 0;
      return MPI_Test(&request, &is_done, MPI_STATUS_IGNORE) != MPI_SUCCESS || is_done != 0;
    }

    size_t peer;
    Packet packet;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  bool BeginToReceive() {
    int is_there = 0;
    MPI_Message message{};
    MPI_Status status{};
    // Open MPI reads the network only after a probe has found nothing.
    for (int probes = 0; probes < 2 && is_there == 0; ++probes)
      MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &is_there, &message, &status);
    if (is_there == 0) return false;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    Transfer& in = receiving_.emplace_back(Transfer{static_cast<size_t>(status.MPI_SOURCE),
                                                    {status.MPI_TAG, std::string(size, '\0')}});
    MPI_Imrecv(in.packet.bytes.data(), size, MPI_BYTE, &message, &in.request);
    return true;
  }

  int rank_ = 0;
  int size_ = 0;
  // MPI points into these.
  std::list<Transfer> sending_;
  std::list<Transfer> receiving_;
};
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

}  // namespace

std::unique_ptr<World> World::Join() { return std::make_unique<MpiWorld>(); }

std::optional<std::string> MpiName() {
  std::string text(MPI_MAX_LIBRARY_VERSION_STRING, '\0');
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  return ReplaceAll(text.substr(0, text.find_first_of(std::string_view(",\n\0", 3))), "\t", " ");
}

#else

std::unique_ptr<World> World::Join() {
  throw Refusal(
      "this mtbench was built without MPI, so each of the {} ranks would make a run of its own. "
      "Install libopenmpi-dev or libmpich-dev and build it again, or start only one",
      LaunchedRanks().value_or(1));
}

std::optional<std::string> MpiName() { return std::nullopt; }

#endif

}  // namespace mtbench
