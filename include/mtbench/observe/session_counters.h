#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "mtbench/db/client.h"
#include "mtbench/db/server_info.h"

namespace mtbench {

// The status counters of the workers' sessions, summed. A session takes its counters along when it
// ends, so for workers that reconnect, those of the whole server stand in. Borrows the connections,
// and must not be used while the workers are.
class SessionCounters {
 public:
  enum class Sessions { kLast, kComeAndGo };

  SessionCounters(Connection& admin, Clients& clients, Sessions sessions)
      : admin_(admin), clients_(clients), sessions_(sessions) {}

  bool is_server_wide() const { return sessions_ == Sessions::kComeAndGo; }
  // `pattern` is one for LIKE.
  NamedValues Read(std::string_view pattern) const;

 private:
  Connection& admin_;
  Clients& clients_;
  Sessions sessions_;
};

}  // namespace mtbench
