#include "host/io/report/chart.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "host/io/text/cell.hpp"

namespace glmsweep::io {
namespace {

constexpr double kWidth = 560;
constexpr double kRight = kWidth - 12;
constexpr double kTop = 22;
constexpr double kMinPlotHeight = 260;
/// The room for text is that of the larger type which narrow screens get.
constexpr double kDigitWidth = 9.4;
constexpr double kLineHeight = 18;

double half_width(std::string_view label) { return text_width(label) * kDigitWidth / 2; }

Markup tip_of(std::string_view tip) {
  return tip.empty() ? Markup() : Markup("<title>{}</title>", tip);
}

Markup stroke(double x1, double y1, double x2, double y2, const char* style) {
  return Markup(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", style, x1, y1, x2, y2);
}

Markup label_at(double x, double y, const char* anchor, std::string_view text) {
  return Markup(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, text);
}

double room_for_labels(const Axis& y) {
  double widest = 0;
  for (const Axis::Tick& tick : y.ticks) widest = std::max(widest, 2 * half_width(tick.label));
  return widest + (y.title.empty() ? 10 : 10 + kLineHeight);
}

/// `counts` are by the middle of their bar. That and `width` are shares of the axis.
Chart draw_counts(const Axis& x, const std::map<double, Index>& counts, double width,
                  std::string_view noun) {
  // An axis that reaches 4 has only whole numbers as its ticks.
  std::vector<double> heights = {0, 4};
  for (const auto& entry : counts) heights.push_back(static_cast<double>(entry.second));
  Chart chart(x, Axis::linear(fmt::format("{}s", noun), heights));
  for (const auto& [middle, count] : counts) {
    chart.box({middle - width / 2, chart.y().share(0)},
              {middle + width / 2, chart.y().share(static_cast<double>(count))}, "#56b4e9",
              counted(count, noun));
  }
  return chart;
}

}  // namespace

Chart::Chart(Axis x, Axis y)
    : x_(std::move(x)),
      y_(std::move(y)),
      left_(room_for_labels(y_)),
      bottom_(kTop + std::max(kMinPlotHeight, kLineHeight * static_cast<double>(y_.ticks.size()))) {
}

double Chart::across(double share) const { return left_ + share * (kRight - left_); }
double Chart::down(double share) const { return bottom_ - share * (bottom_ - kTop); }

Markup Chart::list(std::span<const Spot> spots) const {
  Markup pairs;
  for (const auto [x, y] : spots) {
    if (!std::isnan(y)) pairs += Markup("{:.1f},{:.1f} ", across(x_.share(x)), down(y_.share(y)));
  }
  return pairs;
}

void Chart::polyline(std::span<const Spot> spots, std::string_view style, std::string_view tip) {
  shapes_ +=
      Markup(R"(<polyline class="{}" points="{}">{}</polyline>)", style, list(spots), tip_of(tip));
}

void Chart::line(std::span<const Spot> spots, std::string_view style, std::string_view tip) {
  constexpr size_t kFewSpots = 12;
  polyline(spots, style, tip);
  if (spots.size() > kFewSpots || (style == "faint" && spots.size() > 1)) return;
  for (const Spot spot : spots) dot(spot, style, tip);
}

void Chart::area(std::span<const Spot> outline, std::string_view style) {
  shapes_ += Markup(R"(<polygon class="{}" points="{}"/>)", style, list(outline));
}

void Chart::dot(Spot spot, std::string_view style, std::string_view tip) {
  if (std::isnan(spot.y)) return;
  shapes_ += Markup(R"(<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}">{}</circle>)", style,
                    across(x_.share(spot.x)), down(y_.share(spot.y)), style == "ring" ? 6 : 2.5,
                    tip_of(tip));
}

void Chart::scatter(std::span<const Spot> spots) {
  // A stroke of no length with round ends is a dot.
  Markup strokes;
  for (const auto [x, y] : spots)
    strokes += Markup("M{:.0f} {:.0f}h0", across(x_.share(x)), down(y_.share(y)));
  if (!spots.empty()) shapes_ += Markup(R"(<path class="scatter" d="{}"/>)", strokes);
}

void Chart::mark_x(double x, std::string_view label) {
  const double place = across(x_.share(x));
  shapes_ += stroke(place, kTop, place, bottom_, "mark");
  if (!label.empty()) marks_.emplace(place, label);
}

void Chart::mark_y(double y, std::string_view label) {
  shapes_ += stroke(left_, down(y_.share(y)), kRight, down(y_.share(y)), "mark");
  shapes_ += label_at(kRight - 4, down(y_.share(y)) - 5, "end", label);
}

void Chart::box(Spot from, Spot to, std::string_view colour, std::string_view tip) {
  shapes_ +=
      Markup(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}">{}</rect>)",
             across(from.x), down(to.y), across(to.x) - across(from.x) + 0.3,
             down(from.y) - down(to.y), colour, tip_of(tip));
}

Markup Chart::x_ticks() const {
  Markup ticks;
  double taken_to = -HUGE_VAL;
  for (const auto& [position, label] : x_.ticks) {
    const double x = across((position - x_.low) / (x_.high - x_.low));
    const double half = half_width(label);
    const double middle = std::max(half, std::min(x, kWidth - half));
    if (middle - half < taken_to + kDigitWidth / 2) continue;
    taken_to = middle + half;
    ticks += stroke(x, kTop, x, bottom_, "rule");
    ticks += label_at(middle, bottom_ + kLineHeight, "middle", label);
  }
  return ticks;
}

/// Each label is centred on its line, and moves aside only for its neighbours and the edges.
Markup Chart::mark_labels() const {
  const auto room = [](std::string_view label) { return 2 * half_width(label) + kDigitWidth; };
  double needed = 0;
  for (const auto& mark : marks_) needed += room(mark.second);
  Markup labels;
  double taken_to = 0;
  for (auto mark = marks_.begin(); mark != marks_.end(); ++mark) {
    const auto& [x, label] = *mark;
    const auto next = std::next(mark);
    const double halfway = next == marks_.end() ? kWidth : (x + next->first) / 2;
    const double start =
        std::max(taken_to, std::min({x - room(label) / 2, halfway - room(label), kWidth - needed}));
    labels += label_at(start + room(label) / 2, kTop - 7, "middle", label);
    taken_to = start + room(label);
    needed -= room(label);
  }
  return labels;
}

Markup Chart::svg(std::string_view description) const {
  const double height = bottom_ + 2 * kLineHeight + 8;
  Markup frame = x_ticks();
  for (const auto& [position, label] : y_.ticks) {
    const double y = down((position - y_.low) / (y_.high - y_.low));
    frame += stroke(left_, y, kRight, y, "rule");
    frame += label_at(left_ - 6, y + 4, "end", label);
  }
  frame += stroke(left_, bottom_, kRight, bottom_, "edge");
  frame += label_at(across(0.5), height - 6, "middle", x_.title);
  frame += Markup(R"x(<g transform="rotate(-90)">{}</g>)x",
                  label_at(-down(0.5), 13, "middle", y_.title));
  return Markup(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}{}{}</svg>)", kWidth,
                height, description, frame, shapes_, mark_labels());
}

Chart bar_chart(const Axis& x, std::span<const double> values, double width,
                std::string_view noun) {
  std::map<double, Index> counts;
  for (const double value : values) ++counts[x.share(value)];
  return draw_counts(x, counts, width, noun);
}

Chart histogram(const Axis& x, std::span<const double> values, std::string_view noun) {
  constexpr double kBins = 40;
  std::map<double, Index> counts;
  for (const double value : values)
    ++counts[(std::min(std::floor(x.share(value) * kBins), kBins - 1) + 0.5) / kBins];
  return draw_counts(x, counts, 0.9 / kBins, noun);
}

std::string colour_style(size_t line) {
  return line < kColours ? fmt::format("c{}", line) : "faint";
}

Markup key(std::string_view style, std::string_view label) {
  return Markup(R"(<span class="key"><i class="{}"></i>{}</span> )", style, label);
}

Markup table(const Markup& rows) {
  return Markup(R"(<div class="wide"><table class="numbers">{}</table></div>)", rows);
}

Markup bar_cell(double share) {
  return Markup(R"(<td class="bar"><i class="{}" style="width:{:.1f}%"></i></td>)",
                share < 0 ? "c1" : "c0", std::isfinite(share) ? 100 * std::abs(share) : 0);
}

Markup figure(std::string_view title, const Markup& body, std::string_view caption) {
  return Markup("<figure><h2>{}</h2>{}<figcaption>{}</figcaption></figure>\n", title, body,
                caption);
}

std::vector<Index> spread_evenly(Index count, Index most) {
  const Index taken = std::min(count, most);
  std::vector<Index> numbers;
  for (Index k = 0; k < taken; ++k)
    numbers.push_back(k * (count - 1) / std::max<Index>(taken - 1, 1));
  return numbers;
}

}  // namespace glmsweep::io
