// A fixture that runs the real glmsweep executable in a scratch folder.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/io/folder_test.hpp"

namespace glmsweep::cli {

using ::testing::HasSubstr;

#ifdef __SANITIZE_ADDRESS__
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

class CommandTest : public io::FolderTest {
 protected:
  /// The folder of this executable and of glmsweep.
  static std::filesystem::path programs();

  /// Runs shell commands in the scratch folder, with that glmsweep on the path.
  Outcome shell(const std::string& commands) const;

  /// `arguments` are shell words; `setup` is shell text that comes before the command.
  Outcome run(const std::string& arguments, const std::string& setup = "") const;

  /// Fits `data.csv` on the CPU, into the folder `run`.
  Outcome fit(const std::string& options) const;

  /// Writes 60 rows of a, b, and two noisy targets that depend on them: y and the 0/1 label.
  void write_data() const;

  /// Writes X.npy, and labels in y.npy.
  void write_arrays(Index rows, Index columns) const;

  /// A column of numbers from a CSV file.
  std::vector<double> column(const std::string& file, const std::string& name) const;

  /// These read the folder `run`.
  nlohmann::json json(const std::string& name) const;
  std::vector<double> coefficients() const;
  std::vector<double> cv_column(const std::string& name) const;
};

}  // namespace glmsweep::cli
