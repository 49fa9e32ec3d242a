#include "mtbench/observe/session_states.h"

#include "mtbench/base/random.h"
#include "mtbench/base/text.h"

namespace mtbench {

void StateCounts::Add(std::string_view state, std::string_view statement) {
  ++all;
  const std::string words = ToLower(state);
  if (words == "opening tables" || words == "closing tables") {
    ++opening;
  } else if (words == "user lock" || (words.starts_with("waiting") && words.ends_with(" lock"))) {
    ++locked;
  } else if (words == "query end" || words.ends_with("commit") ||
             EqualsIgnoreCase(statement, "COMMIT")) {
    ++committing;
  }
}

void SessionStates::Start() {
  sampler_ = std::jthread([this](const std::stop_token& stop) {
    // At even intervals, it could keep step with a load of a fixed rate.
    Random pauses(0, 0);
    try {
      while (!stop.stop_requested()) {
        std::this_thread::sleep_for(std::chrono::microseconds(pauses.Below(40'000)));
        Look();
      }
    } catch (const Error&) {
      counts_ = {};  // The load's own error will say what became of the server.
    }
  });
}

void SessionStates::Look() {
  enum Column { kSchema = 3, kCommand = 4, kState = 6, kStatement = 7 };
  for (const auto& row : connection_.Rows("SHOW PROCESSLIST")) {
    const bool is_at_work = row.at(kCommand) == "Query" || row.at(kCommand) == "Execute";
    if (is_at_work &&
        (row.at(kSchema).starts_with(schemas_) || Contains(row.at(kStatement), schemas_)))
      counts_.Add(row.at(kState), row.at(kStatement));
  }
}

}  // namespace mtbench
