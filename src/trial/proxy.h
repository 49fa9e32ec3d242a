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

  // That login through the proxy, where each session begins with the proof. Throws Refusal if a
  // first one fails.
  Endpoint For(const Endpoint& login);

 private:
  void Try(const Endpoint& endpoint) const;

  Server& server_;
  Address address_;
  std::string token_;
  std::string table_;  // Empty without one.
  Strings tried_;      // Users.
};

// Takes the steps of a worker that goes through a proxy, and logs it in again after an outage. A
// step that has failed is never repeated. Borrows the client.
class Reconnector : Uncopyable {
 public:
  Reconnector(Client& client, Step step) : client_(client), step_(std::move(step)) {}

  Worker AsWorker();  // It borrows this.
  Outages outages() const;

 private:
  StepResult TakeStep();
  // Throws that or a later error if the outage lasts for --timeout.
  void LogInAgain(std::exception_ptr error);

  Client& client_;
  Step step_;
  bool is_out_ = false;          // Until a step gets through.
  Clock::time_point out_since_;  // The start of the first that failed, or else of the latest.
  Outages outages_;
  std::atomic<bool> is_aborted_{false};
};

}  // namespace mtbench
