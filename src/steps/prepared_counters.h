#pragma once

#include <functional>

#include "mtbench/observe/observer.h"
#include "mtbench/observe/session_counters.h"
#include "mtbench/trial/trial.h"

namespace mtbench {

// How many statements each of the trial's connections can keep prepared, up to `wanted`. The
// server's limit is for all its clients, so the others keep half of what is free. Throws Refusal.
size_t RoomForPreparedStatements(Trial& trial, size_t wanted);

// Reports how often statements were prepared: by the client, which `prepared` counts, and again by
// the server.
class PreparedCounters : public Observer {
 public:
  PreparedCounters(SessionCounters sessions, std::function<uint64_t()> prepared, size_t capacity)
      : sessions_(sessions), prepared_(std::move(prepared)), capacity_(capacity) {}

  void Start() override { before_ = Read(); }
  void Stop() override { after_ = Read(); }
  void Report(Result& result) override;

 private:
  struct Reading {
    uint64_t prepared = 0;
    NamedValues status;
  };

  Reading Read() const { return {prepared_(), sessions_.Read("Com_stmt_reprepare")}; }

  SessionCounters sessions_;
  std::function<uint64_t()> prepared_;
  size_t capacity_;
  Reading before_;
  Reading after_;
};

}  // namespace mtbench
