#pragma once

#include <list>

#include "mtbench/base/files.h"

namespace mtbench {

// A folder that only its owner can read. Unless it is finished, all that was written goes again.
class TwinFolder : Uncopyable {
 public:
  class File : Uncopyable {
   public:
    explicit File(fs::path path);

    // These throw Failure, also shortly before the disk is full.
    void Write(std::string_view text);
    void Flush();

   private:
    friend TwinFolder;

    fs::path path_;
    FileDescriptor descriptor_;
    std::string unwritten_;
  };

  // Throws Refusal unless it is new or empty. Changes nothing.
  static void Check(const fs::path& path);

  // Throws Refusal, also if so many bytes would not fit.
  TwinFolder(const fs::path& path, uint64_t bytes);
  ~TwinFolder();

  File& Add(const std::string& name);
  // The file that names the others appears only once they are safe on the disk.
  void FinishWith(const std::string& name, std::string_view text);

 private:
  fs::path path_;
  FolderIfUsed made_{path_};
  std::list<File> files_;
};

}  // namespace mtbench
