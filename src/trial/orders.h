#pragma once

#include "mtbench/base/record_codec.h"
#include "mtbench/trial/spreading.h"

// What rank 0 and another rank say to each other:
//
//   rank 0     Order          Bounds           Bounds  ...  (Stop)           ...  Dismissal
//   the other         Status          Status           ...          Outcome
//
// The first Status says that the workers are ready, and the first Bounds start them. Then there is
// one of each for every tick. An Outcome can come at any time, with a failure.

namespace mtbench {

enum class MessageKind : char { kOrder, kBounds, kStop, kDismissal, kStatus, kOutcome };

struct RankMessage {
  // Nothing if Ranks::Receive gives nothing.
  static std::optional<RankMessage> From(Ranks& ranks, size_t rank,
                                         Clock::time_point deadline = Clock::time_point::max());
  void SendTo(Ranks& ranks, size_t rank) const { ranks.Send(rank, static_cast<char>(kind) + body); }

  MessageKind kind;
  std::string body{};  // The record of that kind, if it has one.
};

// From which a rank opens a trial like that of rank 0.
struct TrialSetting {
  Endpoint admin;
  Endpoint login;                                // Of the workers, on the server itself.
  std::map<std::string, std::string> tls_files;  // What those two name, by its path on rank 0.
  std::optional<std::string> prefix;             // If it has a catalog. The manifest has the rest.
  uint64_t tables = 0;
  RowCounts rows;
  size_t threads = 0;
  size_t workers = 0;
  Connection::Batching batching = Connection::Batching::kOff;
  std::optional<CpuList> cpus;  // Without these, all that the rank may use.
  uint64_t seed = 0;
};

struct PhaseOrder {
  // Each of these two stays until it is given anew.
  std::optional<std::string> setting;
  std::optional<std::string> work;

  uint64_t stream = 0;
  Schedule schedule;              // Of all ranks together.
  std::optional<Endpoint> proxy;  // The workers' login there.
  std::optional<uint64_t> singled_out;
  uint64_t fresh_index = 0;
};

struct RankStatus {
  Partners::Standing standing;
  uint64_t fresh_index = 0;
};

struct RankOutcome {
  Measurement measured;
  bool missed_row = false;  // Whether its failure is a MissingRow.
  ErrorTally errors;
  std::string tally;
  uint64_t fresh_index = 0;
};

void Fields(TrialSetting& setting, const Field& field);
void Fields(PhaseOrder& order, const Field& field);
void Fields(Partners::Bounds& bounds, const Field& field);
void Fields(RankStatus& status, const Field& field);
void Fields(RankOutcome& outcome, const Field& field);

// The paths of an endpoint's TLS that are single files.
std::vector<std::string*> TlsFilesOf(Endpoint& endpoint);

}  // namespace mtbench
