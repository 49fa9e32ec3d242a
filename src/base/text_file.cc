#include "mtbench/base/text_file.h"

#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "mtbench/base/units.h"

namespace mtbench {
namespace {

constexpr size_t kBlockBytes = 256 * kKiB;

// Takes what it can from `in`, and gives how much it wrote to `out`. It says whether the input
// might end here.
struct Converted {
  size_t written;
  bool is_whole;
};
using Converter = std::function<Converted(std::string_view& in, std::string& out)>;

// Throws `cut_short` if the input ends where it cannot.
Blocks Convert(Blocks input, Converter convert, const std::string& cut_short) {
  return [input = std::move(input), convert = std::move(convert), cut_short, held = std::string(),
          in = std::string_view(), out = std::string(kBlockBytes, ' '), is_whole = true]() mutable {
    while (true) {
      const size_t before = in.size();
      const Converted done = convert(in, out);
      const bool has_moved = done.written > 0 || in.size() < before;
      if (has_moved) is_whole = done.is_whole;
      if (done.written > 0) return std::string_view(out.data(), done.written);
      if (has_moved) continue;
      const std::string_view next = input();
      if (next.empty() && (!is_whole || !in.empty())) throw TruncatedFile("{}", cut_short);
      if (next.empty()) return next;
      in = held = std::string(in).append(next);
    }
  };
}

Converter Gunzip() {
  constexpr int kGzipOnly = 16;
  const std::shared_ptr<z_stream> stream(new z_stream{}, [](z_stream* own) {
    inflateEnd(own);
    delete own;
  });
  inflateInit2(stream.get(), MAX_WBITS + kGzipOnly);
  return [stream](std::string_view& in, std::string& out) -> Converted {
    stream->next_in = reinterpret_cast<const Bytef*>(in.data());
    stream->avail_in = in.size();
    stream->next_out = reinterpret_cast<Bytef*>(out.data());
    stream->avail_out = out.size();
    const int status = inflate(stream.get(), Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
      throw UsageError("its gzip data is damaged; copy it or dump it again");
    in.remove_prefix(in.size() - stream->avail_in);
    if (status == Z_STREAM_END) inflateReset(stream.get());  // Another member may follow.
    return {out.size() - stream->avail_out, status == Z_STREAM_END};
  };
}

Converter Unzstd() {
  const std::shared_ptr<ZSTD_DStream> stream(ZSTD_createDStream(), ZSTD_freeDStream);
  return [stream](std::string_view& in, std::string& out) -> Converted {
    ZSTD_inBuffer from{in.data(), in.size(), 0};
    ZSTD_outBuffer to{out.data(), out.size(), 0};
    const size_t wanted = ZSTD_decompressStream(stream.get(), &to, &from);
    if (ZSTD_isError(wanted) != 0)
      throw UsageError(
          "its zstd data is damaged, or needs a window of over 128 MiB ({}); pipe it through "
          "`zstd -dc --long=31`, or dump it again",
          ZSTD_getErrorName(wanted));
    in.remove_prefix(from.pos);
    return {to.pos, wanted == 0};
  };
}

// Windows PowerShell saves redirected output this way.
Converter FromUtf16() {
  const std::shared_ptr<void> converter(iconv_open("UTF-8", "UTF-16"), iconv_close);
  return [converter](std::string_view& in, std::string& out) -> Converted {
    constexpr size_t kLongestCharacter = 4;
    char* from = const_cast<char*>(in.data());
    char* to = out.data();
    size_t unread = in.size();
    size_t room = out.size();
    if (!in.empty()) iconv(converter.get(), &from, &unread, &to, &room);
    if (unread == in.size() && unread >= kLongestCharacter)
      throw UsageError("it is not text; save it as UTF-8");
    in.remove_prefix(in.size() - unread);
    return {out.size() - room, true};
  };
}

// Gives the first block of `blocks`, which then still begin with it.
std::string_view Peek(Blocks& blocks) {
  const auto rest = std::make_shared<Blocks>(std::move(blocks));
  const std::string_view first = (*rest)();
  blocks = [rest, unread = first]() mutable {
    return unread.empty() ? (*rest)() : std::exchange(unread, {});
  };
  return first;
}

Blocks AsUtf8(Blocks bytes, const std::string& no_text) {
  constexpr std::string_view kBom = "\xEF\xBB\xBF";
  if (const std::string_view start = Peek(bytes);
      start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF"))
    bytes = Convert(std::move(bytes), FromUtf16(), no_text);
  return [=, is_first = true]() mutable {
    std::string_view block = bytes();
    if (std::exchange(is_first, false) && block.starts_with(kBom)) block.remove_prefix(kBom.size());
    return block;
  };
}

Blocks WithoutNul(const Blocks& text, const std::string& no_text) {
  return [=] {
    const std::string_view block = text();
    if (block.find('\0') != std::string_view::npos) throw UsageError("{}", no_text);
    return block;
  };
}

constexpr const char* kFileIsNoText =
    "it is neither gzip nor zstd, and what it holds is not text; unpack it, or save it as UTF-8";

}  // namespace

class TextFile::Bytes {
 public:
  explicit Bytes(const fs::path& path) : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (!file_) throw UsageError("it cannot be read: {}", ErrnoText());
    if (fs::is_regular_file(path)) return;
    std::string name = folder_ / "mtbench-pipe-XXXXXX";
    pipe_ = std::exchange(file_, FileDescriptor(mkostemp(name.data(), O_CLOEXEC)));
    if (!file_) throw CannotKeep(ErrnoText());
    unlink(name.c_str());
  }

  // Fills `block` as far as the file goes.
  std::string_view ReadAt(uint64_t offset, std::string& block) {
    while (pipe_ && kept_ < offset + block.size()) Keep(block);
    return Checked(pread(file_.get(), block.data(), block.size(), static_cast<off_t>(offset)),
                   block);
  }

 private:
  static std::string_view Checked(ssize_t got, const std::string& block) {
    if (got < 0) throw UsageError("it cannot be read: {}", ErrnoText());
    return {block.data(), static_cast<size_t>(got)};
  }

  void Keep(std::string& block) {
    const std::string_view got = Checked(read(pipe_.get(), block.data(), block.size()), block);
    if (got.empty()) pipe_ = FileDescriptor();
    if (kept_ / kMiB < (kept_ + got.size()) / kMiB && FileSystem(folder_).Usable().bytes == 0)
      throw CannotKeep("the disk is nearly full");
    if (!file_.Write(got)) throw CannotKeep(ErrnoText());
    kept_ += got.size();
  }

  UsageError CannotKeep(std::string_view reason) const {
    return UsageError(
        "a pipe is kept in {} while it is needed, and that fails: {}; compress it, or set TMPDIR",
        folder_.string(), reason);
  }

  fs::path folder_ = Environment("TMPDIR").value_or("/var/tmp");
  FileDescriptor file_;
  FileDescriptor pipe_;  // Until it has ended.
  uint64_t kept_ = 0;
};

Blocks BlocksOf(std::string_view text) {
  return [text]() mutable { return std::exchange(text, {}); };
}

Blocks AsText(Blocks bytes, const std::string& subject) {
  const std::string no_text = subject + " is not text; save it as UTF-8";
  return WithoutNul(AsUtf8(std::move(bytes), no_text), no_text);
}

TextFile::TextFile(const fs::path& path) : bytes_(std::make_shared<Bytes>(path)) {}

Blocks TextFile::Read() const { return WithoutNul(ReadWithBinary(), kFileIsNoText); }

Blocks TextFile::ReadWithBinary() const {
  const auto offset = std::make_shared<uint64_t>();
  Blocks blocks = [bytes = bytes_, offset, block = std::string(kBlockBytes, ' ')]() mutable {
    const std::string_view got = bytes->ReadAt(*offset, block);
    *offset += got.size();
    return got;
  };
  const std::string_view start = Peek(blocks);
  const bool is_gzip = start.starts_with("\x1F\x8B");
  // The parallel compressor begins with a frame that is to be skipped.
  if (is_gzip || start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("\x50\x2A\x4D\x18"))
    blocks = Convert(std::move(blocks), is_gzip ? Gunzip() : Unzstd(),
                     "it was cut short, within its compressed data; copy it or dump it again");
  const auto bounded = [blocks, offset, given = uint64_t{0}]() mutable {
    const std::string_view block = blocks();
    given += block.size();
    if (given > kGiB + kMostExpansion * *offset)
      throw UsageError("it unpacks to over {} times its size; if that is right, unpack it first",
                       FormatCount(kMostExpansion));
    return block;
  };
  return AsUtf8(bounded, kFileIsNoText);
}

}  // namespace mtbench
