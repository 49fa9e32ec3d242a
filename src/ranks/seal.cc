#include "ranks/seal.h"

#include <nettle/chacha-poly1305.h>
#include <nettle/curve25519.h>
#include <nettle/memops.h>
#include <nettle/sha2.h>
#include <unistd.h>

namespace mtbench {
namespace {

constexpr size_t kTagBytes = CHACHA_POLY1305_DIGEST_SIZE;

uint8_t* BytesOf(std::string& text) { return reinterpret_cast<uint8_t*>(text.data()); }

SealKey KeyOfSender(const SealKey& common, const SealKey& sender) {
  sha256_ctx hash{};
  sha256_init(&hash);
  for (const SealKey& part : {common, sender}) sha256_update(&hash, part.size(), part.data());
  SealKey key{};
  sha256_digest(&hash, key.size(), key.data());
  return key;
}

chacha_poly1305_ctx CipherFor(const SealKey& key, uint64_t number) {
  std::array<uint8_t, CHACHA_POLY1305_NONCE_SIZE> nonce{};
  for (size_t i = 0; i < sizeof number; ++i) nonce[i] = static_cast<uint8_t>(number >> 8 * i);
  chacha_poly1305_ctx cipher{};
  chacha_poly1305_set_key(&cipher, key.data());
  chacha_poly1305_set_nonce(&cipher, nonce.data());
  return cipher;
}

std::string TagOf(chacha_poly1305_ctx& cipher) {
  std::string tag(kTagBytes, '\0');
  chacha_poly1305_digest(&cipher, tag.size(), BytesOf(tag));
  return tag;
}

}  // namespace

KeyPair KeyPair::AtRandom() {
  KeyPair pair;
  if (getentropy(pair.secret.data(), pair.secret.size()) != 0)
    throw Failure("cannot make a key, for lack of random numbers: {}", ErrnoText());
  curve25519_mul_g(pair.shown.data(), pair.secret.data());
  return pair;
}

Seal::Seal(const KeyPair& own, const SealKey& shown_by_other) {
  SealKey common{};
  curve25519_mul(common.data(), own.secret.data(), shown_by_other.data());
  out_.key = KeyOfSender(common, own.shown);
  in_.key = KeyOfSender(common, shown_by_other);
}

std::string Seal::Close(std::string_view message) {
  chacha_poly1305_ctx cipher = CipherFor(out_.key, out_.messages++);
  std::string text(message);
  chacha_poly1305_encrypt(&cipher, text.size(), BytesOf(text), BytesOf(text));
  return text += TagOf(cipher);
}

std::string Seal::Open(std::string_view sealed) {
  chacha_poly1305_ctx cipher = CipherFor(in_.key, in_.messages++);
  std::string text(sealed.substr(0, sealed.size() - std::min(sealed.size(), kTagBytes)));
  chacha_poly1305_decrypt(&cipher, text.size(), BytesOf(text), BytesOf(text));
  if (sealed.size() < kTagBytes ||
      memeql_sec(TagOf(cipher).data(), sealed.data() + text.size(), kTagBytes) == 0)
    throw Failure("a message from another rank was changed on its way; check the network");
  return text;
}

}  // namespace mtbench
