#pragma once

#include <openssl/evp.h>

#include <array>
#include <memory>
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
// network as in NIST's FF1, on OpenSSL's SHAKE128. For one thread.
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

  std::array<unsigned char, 32> key_{};
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> keyed_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> work_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  std::vector<uint32_t> drawn_;
  std::vector<uint32_t> random_;
};

}  // namespace mtbench
