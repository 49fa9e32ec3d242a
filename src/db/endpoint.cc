#include "mtbench/db/endpoint.h"

#include <fmt/format.h>

namespace mtbench {

std::string Endpoint::Describe() const {
  if (!is_tcp()) return socket.empty() ? "the default socket" : socket;
  return Contains(host, ":") ? fmt::format("[{}]:{}", host, port)
                             : fmt::format("{}:{}", host, port);
}

}  // namespace mtbench
