#include "tests/cli/command_test.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "host/io/formats/data_file.hpp"
#include "host/io/formats/npy.hpp"

namespace glmsweep::cli {

std::filesystem::path CommandTest::programs() {
  return std::filesystem::canonical("/proc/self/exe").parent_path();
}

Outcome CommandTest::shell(const std::string& commands) const {
  const std::string command = "cd '" + at("").string() + "' && (export PATH='" +
                              programs().string() + "':\"$PATH\"; " + commands +
                              ") >stdout 2>stderr";
  // NOLINTNEXTLINE(bugprone-command-processor): the command is run as a user runs it
  const int status = std::system(command.c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, contents("stdout"), contents("stderr")};
}

Outcome CommandTest::run(const std::string& arguments, const std::string& setup) const {
  return shell(setup + " glmsweep " + arguments);
}

Outcome CommandTest::fit(const std::string& options) const {
  return run("fit data.csv --device cpu --out run " + options);
}

void CommandTest::write_data() const {
  std::ostringstream text;
  text << "a,b,y,label\n";
  for (int i = 0; i < 60; ++i) {
    const double a = std::sin(i);
    const double b = std::cos(2.3 * i);
    const double noise = std::sin(1.7 * i * i);
    text << a << ',' << b << ',' << 1 + 2 * a - b + noise << ',' << (a + noise > 0) << '\n';
  }
  write("data.csv", text.str());
}

void CommandTest::write_arrays(Index rows, Index columns) const {
  std::mt19937_64 random(1);
  const auto uniform = [&] { return static_cast<double>(random() >> 11) * 0x1p-52 - 1; };
  std::vector<double> x(rows * columns);
  std::ranges::generate(x, uniform);
  std::vector<double> y;
  for (Index i = 0; i < rows; ++i) y.push_back(x[i * columns] + uniform() > 0 ? 1 : 0);
  io::write_npy(at("X.npy"), x, {rows, columns});
  io::write_npy(at("y.npy"), y, {rows});
}

nlohmann::json CommandTest::json(const std::string& name) const {
  return nlohmann::json::parse(contents("run/" + name));
}

std::vector<double> CommandTest::coefficients() const {
  return io::values_of(io::read_npy(at("run/coef.npy")).view).at(0);
}

std::vector<double> CommandTest::cv_column(const std::string& name) const {
  return column("run/cv.csv", name);
}

std::vector<double> CommandTest::column(const std::string& file, const std::string& name) const {
  io::DataFile source(at(file));
  const io::ColumnSet columns = {source.columns().require(name, file)};
  const io::Matrix table = source.read(columns, io::Reading::number).take(columns);
  std::vector<double> values;
  for (Index row = 0; row < table.view.rows(); ++row) values.push_back(table.view(row));
  return values;
}

}  // namespace glmsweep::cli
