#pragma once

#include "mtbench/capture/capture.h"
#include "mtbench/db/accounts.h"

namespace mtbench {

// The one session on a live server. The server itself keeps it from writing. Between its short
// reads it rests, and holds no lock. The caller's work in between counts as rest.
class Production : Uncopyable {
 public:
  Production(const CaptureRequest& request, Notify notify);

  const ServerInfo& server() const { return server_; }
  // Nothing if the server checks no privileges.
  const std::optional<Grants>& grants() const { return grants_; }
  const Account& account() const { return account_; }

  // Waits until the server is not busy, and calls `read`. Where another session holds a table, it
  // calls that again rather than stand in line. Throws Failure if either takes too long.
  void Read(const std::function<void(Connection&)>& read);
  // The same for a statement that cannot be cut into short ones. It rests between its rows.
  void Stream(const std::string& sql, const std::function<void(Connection::Row)>& take);

  // Passes it on if the user has heard nothing for a while.
  void ShowProgress(std::string_view text);

  // What is read in between is of one moment, as far as its engine has transactions.
  void BeginSnapshot(const std::string& schema);
  void EndSnapshot();

 private:
  void EarnRest(Duration work);
  void Rest() const;
  void WaitWhileBusy();

  Connection connection_;
  ServerInfo server_{connection_};
  std::optional<Grants> grants_ = ReadGrants(connection_, server_);
  Account account_ = Account::Of(connection_);
  double duty_;
  uint64_t busy_threads_;
  Notify notify_;
  bool has_snapshot_ = false;
  Clock::time_point rested_;
  Clock::time_point next_look_;
  Clock::time_point last_shown_ = Clock::now();
};

// The settings that shape the server's performance, as an option file. It has no secret, path,
// address or name of a schema. Adds to `lacks`.
std::string ReadSettings(Production& production, Strings& lacks);

// The entries of the table mysql.slow_log, as a file that exists only in memory.
LogFile ReadSlowLogTable(Production& production);

}  // namespace mtbench
