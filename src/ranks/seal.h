#pragma once

#include <array>
#include <string_view>

#include "mtbench/base/error.h"

namespace mtbench {

// MPI sends plain text, and the ranks' messages hold passwords and statements of a log. So two
// ranks agree on keys by X25519, and encrypt by ChaCha20-Poly1305. That keeps out whoever listens.
// It does not keep out one who can change the first packets, and nor does MPI's launcher.

using SealKey = std::array<uint8_t, 32>;

struct KeyPair {
  static KeyPair AtRandom();  // Throws Failure.

  SealKey secret{};
  SealKey shown{};
};

// One end of the channel between two ranks. Messages must be opened in the order of their sealing.
class Seal {
 public:
  Seal(const KeyPair& own, const SealKey& shown_by_other);

  std::string Close(std::string_view message);
  std::string Open(std::string_view sealed);  // Throws Failure if it was changed.

 private:
  struct Direction {
    SealKey key{};
    uint64_t messages = 0;
  };

  Direction out_;
  Direction in_;
};

}  // namespace mtbench
