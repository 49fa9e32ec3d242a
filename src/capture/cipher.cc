#include "capture/cipher.h"

#include <openssl/rand.h>

#include <algorithm>

namespace mtbench {
namespace {

void Require(int status) {
  if (status != 1) throw Failure("cannot mask: OpenSSL gives no random numbers, or no SHAKE128");
}

void AppendNumber(uint32_t number, std::string& bytes) {
  bytes.append(reinterpret_cast<const char*>(&number), sizeof number);
}

}  // namespace

Cipher::Cipher() {
  Require(RAND_priv_bytes(key_.data(), static_cast<int>(key_.size())));
  Require(EVP_DigestInit_ex(keyed_.get(), EVP_shake128(), nullptr));
  Require(EVP_DigestUpdate(keyed_.get(), key_.data(), key_.size()));
}

Cipher::~Cipher() { OPENSSL_cleanse(key_.data(), key_.size()); }

std::span<const uint32_t> Cipher::Draw(std::string_view input, size_t count) {
  drawn_.resize(count);
  Require(EVP_MD_CTX_copy_ex(work_.get(), keyed_.get()));
  Require(EVP_DigestUpdate(work_.get(), input.data(), input.size()));
  Require(EVP_DigestFinalXOF(work_.get(), reinterpret_cast<unsigned char*>(drawn_.data()),
                             count * sizeof(uint32_t)));
  return drawn_;
}

void Cipher::Encrypt(std::span<Numeral> text, std::string_view tweak) {
  constexpr uint32_t kRounds = 10;
  if (text.empty()) return;
  std::string input;
  AppendNumber(text.size(), input);
  for (const Numeral& each : text) AppendNumber(each.radix, input);
  input += tweak;

  // One numeral has no halves. Its alphabet is shuffled.
  if (text.size() == 1) {
    const std::span<const uint32_t> lots = Draw(input, text[0].radix);
    const auto own = lots.begin() + text[0].value;
    text[0].value = std::ranges::count_if(lots, [&](uint32_t lot) { return lot < *own; }) +
                    std::count(lots.begin(), own, *own);
    return;
  }
  const size_t start = input.size();
  std::span<Numeral> read = text.first(text.size() / 2);
  std::span<Numeral> changed = text.subspan(read.size());
  for (uint32_t round = 0; round < kRounds; ++round, std::swap(read, changed)) {
    input.resize(start);
    for (const Numeral& each : read) AppendNumber(each.value, input);
    AppendNumber(round, input);
    const std::span<const uint32_t> steps = Draw(input, changed.size());
    for (size_t i = 0; i < changed.size(); ++i)
      changed[i].value = (uint64_t{changed[i].value} + steps[i]) % changed[i].radix;
  }
}

void Cipher::Randomise(std::span<Numeral> text) {
  constexpr int kAtOnce = 4096;
  for (Numeral& each : text) {
    if (random_.empty()) {
      random_.resize(kAtOnce);
      Require(
          RAND_bytes(reinterpret_cast<unsigned char*>(random_.data()), kAtOnce * sizeof(uint32_t)));
    }
    each.value = random_.back() % each.radix;
    random_.pop_back();
  }
}

}  // namespace mtbench
