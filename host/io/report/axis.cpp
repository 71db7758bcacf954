#include "host/io/report/axis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/io/report/summary.hpp"

namespace glmsweep::io {
namespace {

constexpr double kMaxTicks = 7;

/// The least and greatest of f(value) that are finite, set apart if they are equal.
template <class F>
std::pair<double, double> extent(std::span<const double> values, F f) {
  // Differences of larger numbers could overflow.
  constexpr double kLargest = 1e307;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  for (const double value : values) {
    if (!(std::abs(f(value)) < kLargest)) continue;
    low = std::min(low, f(value));
    high = std::max(high, f(value));
  }
  if (low > high) return {0, 1};
  if (high - low > std::max(1e-9 * std::abs(high), 1 / kLargest)) return {low, high};
  const double margin = std::abs(high) > 1e-290 ? std::abs(high) / 10 : 1;
  return {low - margin, high + margin};
}

/// Multiples of 1, 2 or 5 times a power of ten, at least `min_step` apart.
std::vector<double> round_numbers(double low, double high, double min_step,
                                  double most = kMaxTicks) {
  const double rough = std::max((high - low) / most, min_step);
  const double power = std::pow(10, std::floor(std::log10(rough)));
  const double step = power * (rough <= power       ? 1
                               : rough <= 2 * power ? 2
                               : rough <= 5 * power ? 5
                                                    : 10);
  std::vector<double> numbers;
  for (auto k = std::llround(std::ceil(low / step)); static_cast<double>(k) * step <= high; ++k) {
    numbers.push_back(static_cast<double>(k) * step);
  }
  return numbers;
}

/// 1, 2 and 5 times the powers of ten, for a range of logarithms that is a few wide at most.
std::vector<double> round_multiples(double low, double high) {
  std::vector<double> numbers;
  for (auto power = std::lround(std::floor(low)); static_cast<double>(power) <= high; ++power) {
    for (const double digit : {1, 2, 5}) {
      const double number = digit * std::pow(10, power);
      if (std::log10(number) >= low && std::log10(number) <= high) numbers.push_back(number);
    }
  }
  return numbers;
}

/// A character's whole width goes to its first byte.
double byte_width(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  if (byte >> 6 == 2) return 0;
  // Characters of three bytes or more are mostly those of East Asia, which are square.
  if (byte >= 0xe0 || std::string_view("MWmw@%").find(letter) != std::string_view::npos) return 1.7;
  if (std::string_view(" .,:-fijlrt").find(letter) != std::string_view::npos) return 0.6;
  return letter >= 'A' && letter <= 'Z' ? 1.2 : 1;
}

}  // namespace

Axis Axis::linear(std::string title, std::span<const double> values) {
  const auto [low, high] = extent(values, [](double value) { return value; });
  const double margin = (high - low) / 25;
  Axis axis{std::move(title), low - margin, high + margin};
  for (const double tick : round_numbers(axis.low, axis.high, 0)) {
    axis.ticks.push_back({tick, fmt::format("{:.6g}", tick)});
  }
  return axis;
}

Axis Axis::logarithmic(std::string title, std::span<const double> values) {
  const auto [low, high] = extent(values, [](double value) { return std::log10(value); });
  const double margin = (high - low) / 40;
  Axis axis{std::move(title), low - margin, high + margin, {}, true, low - 5 * margin};
  const auto add_tick = [&](double value) {
    axis.ticks.push_back({std::log10(value), shown_number(value, 3)});
  };
  if (std::ranges::all_of(values, [](double value) { return value == 0; })) {
    axis.zero_position = (low + high) / 2;
  } else if (high - low >= 2.5) {
    for (const double power : round_numbers(axis.low, axis.high, 1)) add_tick(std::pow(10, power));
  } else if (high - low >= 1) {
    for (const double number : round_multiples(axis.low, axis.high)) add_tick(number);
  } else {
    for (const double position : {low, (low + high) / 2, high}) add_tick(std::pow(10, position));
  }
  if (std::ranges::count(values, 0.0) > 0) {
    axis.ticks.insert(axis.ticks.begin(), {axis.zero_position, "0"});
    axis.low = std::min(axis.low, axis.zero_position - margin);
  }
  return axis;
}

Axis Axis::listed(std::string title, const std::vector<std::string>& labels) {
  Axis axis{std::move(title), -0.5, static_cast<double>(labels.size()) - 0.5};
  for (size_t k = 0; k < labels.size(); ++k) {
    if (!labels[k].empty()) axis.ticks.push_back({static_cast<double>(k), labels[k]});
  }
  return axis;
}

double Axis::share(double value) const {
  const double position = !is_logarithmic ? value : value > 0 ? std::log10(value) : zero_position;
  return std::clamp((position - low) / (high - low), 0.0, 1.0);
}

Axis lambda_axis(std::span<const Point> points) {
  std::vector<double> lambdas;
  for (const Point& point : points) lambdas.push_back(point.lambda);
  return Axis::logarithmic("λ", lambdas);
}

Axis degree_axis(std::span<const Point> points) {
  Axis axis{"degree", points.front().degree - 0.5, points.back().degree + 0.5};
  for (const double tick : round_numbers(axis.low, axis.high, 1, 2 * kMaxTicks))
    axis.ticks.push_back({tick, fmt::format("{}", tick)});
  return axis;
}

double text_width(std::string_view text) {
  double width = 0;
  for (const char letter : text) width += byte_width(letter);
  return width;
}

std::string shorten(std::string_view text, double width) {
  const double whole = text_width(text);
  if (whole <= width) return std::string(text);
  const std::string_view dots = "…";
  const double each_end = (width - text_width(dots)) / 2;
  size_t head = 0;
  size_t tail = 0;
  double before = 0;
  // Only the first byte of a character has a width, so both cuts fall between characters.
  for (size_t k = 0; k < text.size(); before += byte_width(text[k++])) {
    if (byte_width(text[k]) == 0) continue;
    if (before <= each_end) head = k;
    if (tail == 0 && whole - before <= each_end) tail = k;
  }
  return fmt::format("{}{}{}", text.substr(0, head), dots, text.substr(tail));
}

}  // namespace glmsweep::io
