#pragma once

#include "mtbench/trial/trial.h"

namespace mtbench {

// A proxy in front of a server, and what proves where it leads. A named lock with a random name,
// the token, is held on that very server. A row with the token beside the manifest reaches its
// replicas and peers too, and so does the temporary account with its random password. Borrows the
// server; main thread only.
class Proxy : Uncopyable {
 public:
  // Without a catalog, or on a server that takes no writes, only the lock can prove anything.
  Proxy(Server& server, Catalog* catalog, Address address);
  ~Proxy();

  // That login through the proxy, where each session begins with the proof. Throws Refusal if the
  // first ones fail, or if the load `writes` and the proxy would let it do so on a replica.
  Endpoint For(const Endpoint& login, bool writes);

 private:
  void Try(const Endpoint& endpoint) const;
  void TryOnce(const Endpoint& endpoint) const;

  Server& server_;
  Address address_;
  std::string token_;
  std::string table_;                                // Empty without one.
  std::vector<std::pair<std::string, bool>> tried_;  // Users, and whether they write.
};

// Takes the steps of a worker that goes through a proxy, and logs it in again after an outage. A
// step that has failed is never repeated. Borrows the client.
class Reconnector : Uncopyable {
 public:
  Reconnector(Client& client, Step step) : client_(client), step_(std::move(step)) {}

  // Throws Failure if an outage lasts for --timeout.
  StepResult operator()() { return is_out_ ? TryToLogIn() : TakeStep(); }
  Outages outages() const;

 private:
  StepResult TakeStep();
  StepResult TryToLogIn();
  void ExtendGap() { outages_.longest_gap = std::max(outages_.longest_gap, Clock::now() - began_); }

  Client& client_;
  Step step_;
  Clock::time_point began_;  // Its latest step.
  bool is_out_ = false;
  Outages outages_;
};

}  // namespace mtbench
