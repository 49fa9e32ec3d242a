#pragma once

#include <nettle/sha3.h>

#include <span>
#include <string>
#include <vector>

#include "mtbench/base/error.h"

namespace mtbench {

// A character, as its place in an alphabet of so many.
struct Numeral {
  uint32_t value = 0;
  uint32_t radix = 1;
};

// Format-preserving encryption, with a random key that exists only in this object. It is a Feistel
// network as in NIST's FF1, on Nettle's SHAKE256. For one thread.
class Cipher : Uncopyable {
 public:
  Cipher();
  ~Cipher();

  // One to one among the texts of these radixes. Each `tweak` gives another mapping.
  void Encrypt(std::span<Numeral> text, std::string_view tweak);
  // The result has nothing to do with the values.
  void Randomise(std::span<Numeral> text);

 private:
  // Valid until the next call.
  std::span<const uint32_t> Draw(std::string_view input, size_t count);

  sha3_256_ctx keyed_{};  // It has taken in the key.
  std::vector<uint32_t> drawn_;
  std::vector<uint32_t> random_;
};

}  // namespace mtbench
