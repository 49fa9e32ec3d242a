#include "mtbench/run/supervisor.h"

#include <thread>

#include "mtbench/base/signals.h"

namespace mtbench {
namespace {

constexpr std::chrono::seconds kInterval(1);
constexpr std::chrono::seconds kStall(2);
// The side connection must not keep Ctrl-C waiting on a server that is frozen.
constexpr std::chrono::seconds kSideTimeout(2);
constexpr std::chrono::seconds kCancelPatience(10);

}  // namespace

Supervisor::Supervisor(const Phase& phase, std::deque<Client>& clients, const LocalServer& local,
                       Console& console)
    : phase_(phase), clients_(clients), console_(console) {
  if (local.data_folder && phase.fills_disk) disk_.emplace(*local.data_folder);
}

Measurement Supervisor::Run(const CpuList& cpus, const std::function<void()>& before_start,
                            const IntervalSink& on_interval) {
  ThrowIfInterrupted();
  Workers workers;
  for (Client& client : clients_) {
    workers.push_back(
        {phase_.make_step(client, workers.size()), [&client] { client.connection().Abort(); }});
  }
  before_start();
  Measurement measured = RunWorkers(workers, phase_.schedule, cpus,
                                    [&](const Snapshot& now) { Tick(now, on_interval); });
  console_.EndProgress();
  if (measured.failure) CancelStatements();
  if (measured.operations > interval_start_.operations)
    on_interval(interval_start_, measured, measured.failure != nullptr);
  return measured;
}

void Supervisor::Tick(const Snapshot& now, const IntervalSink& on_interval) {
  ThrowIfInterrupted();
  GuardDisk();
  if (std::exchange(operations_, now.operations) != now.operations) {
    last_advance_ = now.elapsed;
    server_state_.clear();
  }
  const Duration stalled = now.elapsed - last_advance_;
  if (phase_.budget && stalled > *phase_.budget) throw BudgetOverrun(*phase_.budget);

  if (const Duration interval = now.elapsed - interval_start_.elapsed; interval >= kInterval) {
    recent_rate_ = Ratio(now.operations - interval_start_.operations, Seconds(interval));
    on_interval(std::exchange(interval_start_, now), now, false);
    if (stalled > kStall && !console_.quiet()) server_state_ = AskServerState();
  }

  std::optional<double> share;
  if (phase_.schedule.duration)
    share = Ratio(now.elapsed.count(), phase_.schedule.duration->count());
  if (phase_.operations)
    share = std::max(share.value_or(0), Ratio(now.operations, *phase_.operations));
  console_.Show({.activity = phase_.activity,
                 .unit = phase_.unit,
                 .elapsed = now.elapsed,
                 .operations = now.operations,
                 .share = share > 1 ? 1 : share,
                 .per_second = recent_rate_.value_or(Ratio(now.operations, Seconds(now.elapsed))),
                 .server_state = server_state_});
}

void Supervisor::GuardDisk() const {
  if (!disk_) return;
  const DiskSpace usable = disk_->Usable();
  if (usable.bytes == 0 || usable.inodes == 0) {
    throw Failure(
        "stopped before the disk of {} runs out of {}. Free some and run the same command again, "
        "or clean up with --mode drop",
        disk_->folder.string(), usable.bytes == 0 ? "space" : "inodes");
  }
}

std::string Supervisor::OurBusySessions() const {
  std::vector<std::string> ids;
  ids.reserve(clients_.size());
  for (Client& client : clients_) ids.push_back(std::to_string(client.connection().id()));
  return fmt::format("FROM information_schema.processlist WHERE command<>'Sleep' AND id IN ({})",
                     Join(ids, ","));
}

std::string Supervisor::AskServerState() {
  try {
    return SideConnection()
        .Value("SELECT state " + OurBusySessions() + " ORDER BY time DESC")
        .value_or("");
  } catch (const ServerError& error) {
    side_.reset();
    return error.kind() == ErrorKind::kTooManyConnections ? "busy" : "not answering";
  } catch (const Failure&) {
    return "no longer at its address";
  }
}

// A server goes on with a statement whose client has hung up. The ids are safe to use, because the
// side connection reaches the very server that gave them out, or none.
void Supervisor::CancelStatements() {
  try {
    const auto deadline = Clock::now() + kCancelPatience;
    for (auto busy = SideConnection().Rows("SELECT id " + OurBusySessions()); !busy.empty();
         busy = SideConnection().Rows("SELECT id " + OurBusySessions())) {
      if (Clock::now() > deadline) {
        console_.Warn(fmt::format(
            "the server is still winding up the cancelled statement of session {}", busy[0][0]));
        return;
      }
      for (const auto& row : busy) SideConnection().Send("KILL QUERY " + row[0]);
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  } catch (const Error&) {
    side_.reset();  // The server is gone, frozen or replaced, and the run's own error will say so.
  }
}

Connection& Supervisor::SideConnection() {
  if (!side_) {
    Endpoint endpoint = clients_.front().connection().endpoint();
    endpoint.timeout = kSideTimeout;
    side_ = std::make_unique<Connection>(endpoint);
  }
  return *side_;
}

}  // namespace mtbench
