#include "host/io/report/chart.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace glmsweep::io {
namespace {

constexpr double kWidth = 560;
constexpr double kHeight = 320;
constexpr double kRight = kWidth - 20;
constexpr double kTop = 10;
constexpr double kBottom = kHeight - 42;

Markup tip_of(std::string_view tip) {
  return tip.empty() ? Markup() : Markup("<title>{}</title>", tip);
}

Markup stroke(double x1, double y1, double x2, double y2, const char* style) {
  return Markup(R"(<path class="{}" d="M{:.1f} {:.1f}L{:.1f} {:.1f}"/>)", style, x1, y1, x2, y2);
}

Markup label_at(double x, double y, const char* anchor, std::string_view text) {
  return Markup(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, text);
}

}  // namespace

Chart::Chart(Axis x, Axis y, double left) : x_(std::move(x)), y_(std::move(y)), left_(left) {}

double Chart::across(double share) const { return left_ + share * (kRight - left_); }
double Chart::down(double share) { return kBottom - share * (kBottom - kTop); }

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
  if (spots.size() > kFewSpots) return;
  for (const Spot spot : spots) dot(spot, style, tip);
}

void Chart::segment(Spot from, Spot to, std::string_view style, std::string_view tip) {
  polyline(std::array{from, to}, style, tip);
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

void Chart::mark_x(double x, std::string_view label, int row) {
  const double share = x_.share(x);
  const bool is_left = share < (row == 0 ? 0.25 : 0.75);
  shapes_ += stroke(across(share), kTop, across(share), kBottom, "mark");
  shapes_ += label_at(across(share) + (is_left ? 5 : -5), kTop + 14 + 15 * row,
                      is_left ? "start" : "end", label);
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

Markup Chart::svg(std::string_view description) const {
  Markup frame;
  for (const auto& [position, label] : x_.ticks) {
    const double x = across((position - x_.low) / (x_.high - x_.low));
    frame += stroke(x, kTop, x, kBottom, "rule");
    frame += label_at(x, kBottom + 16, "middle", label);
  }
  for (const auto& [position, label] : y_.ticks) {
    const double y = down((position - y_.low) / (y_.high - y_.low));
    frame += stroke(left_, y, kRight, y, "rule");
    frame += label_at(left_ - 6, y + 4, "end", label);
  }
  frame += stroke(left_, kBottom, kRight, kBottom, "edge");
  frame += label_at(across(0.5), kHeight - 6, "middle", x_.title);
  frame += Markup(R"x(<g transform="rotate(-90)">{}</g>)x",
                  label_at(-down(0.5), 12, "middle", y_.title));
  return Markup(R"(<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}{}</svg>)", kWidth,
                kHeight, description, frame, shapes_);
}

Markup key(std::string_view style, std::string_view label) {
  return Markup(R"(<span class="key"><i class="{}"></i>{}</span> )", style, label);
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
