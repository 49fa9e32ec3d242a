#include <nettle/aes.h>

#include <boost/endian/conversion.hpp>

#include "cli/server_config.h"

namespace mtbench {
namespace {

constexpr int kMaxDepth = 10;
constexpr int kMaxFiles = 200;

// Debian's MariaDB names its socket in [client-server].
bool IsClientGroup(std::string_view name) {
  return IsOneOf(name, {"client", "client-server", "client-mariadb", "mtbench"});
}

// A # starts a comment anywhere but between quotes, where a backslash also protects a quote.
std::string_view WithoutComment(std::string_view line) {
  char quote = 0;
  bool escaped = false;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    if (c == '#' && quote == 0) return line.substr(0, i);
    if ((c == '\'' || c == '"') && !escaped && (quote == 0 || quote == c))
      quote = quote == 0 ? c : '\0';
    escaped = quote != 0 && c == '\\' && !escaped;
  }
  return line;
}

std::string DecodeValue(std::string_view raw) {
  const bool quoted =
      raw.size() >= 2 && (raw.front() == '\'' || raw.front() == '"') && raw.back() == raw.front();
  if (quoted) raw = raw.substr(1, raw.size() - 2);

  constexpr std::string_view kEscapes = R"(ntrbs"'\)";
  constexpr std::string_view kMeanings = "\n\t\r\b \"'\\";
  std::string value;
  for (size_t i = 0; i < raw.size(); ++i) {
    const size_t escape =
        raw[i] == '\\' && i + 1 < raw.size() ? kEscapes.find(raw[i + 1]) : std::string_view::npos;
    value += escape == std::string_view::npos ? raw[i] : kMeanings[escape];
    if (escape != std::string_view::npos) ++i;
  }
  return value;
}

std::string DescribeLine(int number, const fs::path& file) {
  return fmt::format("line {} of {}", number, file.string());
}

FileOption DecodeOption(std::string_view line) {
  line = WithoutComment(line);
  const size_t equals = line.find('=');
  FileOption option{std::string(Trim(line.substr(0, equals))), std::nullopt};
  if (equals != std::string_view::npos) option.value = DecodeValue(Trim(line.substr(equals + 1)));
  return option;
}

// Four unused bytes and a key come first. Each line then has its length, and is in AES-128-ECB.
std::optional<std::string> Unscramble(std::string_view bytes) {
  constexpr size_t kUnused = 4;
  constexpr size_t kStoredKey = 20;
  constexpr size_t kLength = 4;
  const auto raw = [](std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.data());
  };
  if (bytes.size() < kUnused + kStoredKey) return std::nullopt;
  std::array<unsigned char, AES128_KEY_SIZE> key{};
  for (size_t at = 0; at < kStoredKey; ++at) key.at(at % key.size()) ^= raw(bytes)[kUnused + at];
  bytes.remove_prefix(kUnused + kStoredKey);

  aes128_ctx aes{};
  aes128_set_decrypt_key(&aes, key.data());
  std::string text;
  while (bytes.size() >= kLength) {
    const size_t length = boost::endian::load_little_u32(raw(bytes));
    if (length == 0 || length % AES_BLOCK_SIZE != 0 || length > bytes.size() - kLength)
      return std::nullopt;
    std::vector<unsigned char> line(length);
    aes128_decrypt(&aes, length, line.data(), raw(bytes) + kLength);
    const unsigned char padding = line.back();
    if (padding > AES_BLOCK_SIZE) return std::nullopt;
    text.append(line.begin(), line.end() - padding);
    bytes.remove_prefix(kLength + length);
  }
  return text;
}

}  // namespace

std::string FileOption::Key() const { return ReplaceAll(ServerOption(name).setting(), "_", "-"); }

bool FileOption::IsOn() const {
  if (const auto on = ServerOption(value ? name + "=" + *value : name).IsOn()) return *on;
  throw UsageError("the key {} in an option file takes on or off", name);
}

std::string FileOption::Where() const { return DescribeLine(line, file); }

void OptionFiles::Read(const fs::path& path) {
  if (depth_ > kMaxDepth || ++files_ > kMaxFiles)
    throw UsageError(
        "option files may include others {} deep and {} in all; is {} included in a circle?",
        kMaxDepth, kMaxFiles, path.string());
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_regular_file(status) &&
      (status.permissions() & fs::perms::others_write) != fs::perms::none) {
    // The mysql client skips such a file; then it would reach another server than the one meant.
    throw UsageError("anybody may write to the option file {}; run `chmod o-w` on it",
                     path.string());
  }
  Parse(ReadUserText(path, "option file"), path);
}

void OptionFiles::ReadLogins(const fs::path& path) {
  const std::optional<std::string> text = Unscramble(ReadFile(path, kMiB).value_or(""));
  if (!text)
    throw UsageError("cannot read the logins in {}; set them again with mysql_config_editor",
                     path.string());
  const auto first = static_cast<ptrdiff_t>(options.size());
  Parse(*text, path);
  // The one that is asked for wins over [client], wherever it stands.
  std::stable_partition(options.begin() + first, options.end(),
                        [&](const FileOption& each) { return each.group != login_path; });
}

void OptionFiles::Parse(std::string_view text, const fs::path& origin) {
  std::optional<std::string> group;
  int number = 0;
  for (const std::string& raw : Split(WithUnixLineEnds(text), '\n')) {
    // No message quotes the line: it may hold a password.
    const std::string where = DescribeLine(++number, origin);
    const std::string_view line = Trim(raw);
    if (line.empty() || line[0] == '#' || line[0] == ';') continue;
    if (line[0] == '!') {
      Include(Trim(line.substr(1)), where);
    } else if (line[0] == '[') {
      if (!Contains(line, "]")) throw UsageError("{} opens a group and lacks its ]", where);
      group = Trim(line.substr(1, line.find(']') - 1));
    } else if (!group) {
      throw UsageError("{} stands before any group; put [{}] above it", where,
                       is_for_server() ? "mysqld" : "client");
    } else if (is_for_server() || IsClientGroup(*group) || group == login_path) {
      const FileOption option = DecodeOption(line);
      options.push_back({option.name, option.value, *group, origin, number});
    }
  }
}

void OptionFiles::Include(std::string_view directive, const std::string& where) {
  const std::string_view keyword = directive.substr(0, directive.find_first_of(" \t"));
  const fs::path target = Trim(directive.substr(keyword.size()));
  if (keyword != "include" && keyword != "includedir") {
    if (is_for_server()) throw UsageError("{} is neither !include nor !includedir", where);
    return;
  }
  if (target.empty()) throw UsageError("{} lacks the path to include", where);

  std::set<fs::path> files;
  if (keyword == "include") {
    files.insert(target);
  } else {
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(target, error)) {
      // A folder of the server's may hold files that only the server may read.
      if (entry.path().extension() == ".cnf" && (is_for_server() || IsReadable(entry.path())))
        files.insert(entry.path());
    }
    if (error)
      throw UsageError("cannot read the folder {} that {} includes: {}", target.string(), where,
                       error.message());
  }
  ++depth_;
  for (const fs::path& file : files) Read(file);
  --depth_;
}

const FileOption* OptionFiles::Find(std::initializer_list<std::string_view> keys) const {
  const auto found = std::find_if(options.rbegin(), options.rend(), [&](const FileOption& each) {
    return Includes(keys, each.Key());
  });
  return found == options.rend() ? nullptr : &*found;
}

}  // namespace mtbench
