#include "host/io/report/page.hpp"

#include "glmsweep/glmsweep.hpp"
#include "host/io/report/figures.hpp"
#include "host/io/report/summary.hpp"
#include "host/io/text/pipes.hpp"

namespace glmsweep::io {
namespace {

// The eight colours can be told apart with the common kinds of colour blindness.
constexpr const char* kPageStart = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2630; background: #f4f6f8;
  max-width: 1240px; margin: 0 auto; padding: 20px; overflow-wrap: anywhere }
h1 { font-size: 22px; margin: 0 0 14px } h2 { font-size: 16px; margin: 0 0 8px }
header, figure { background: #fff; border: 1px solid #dde2e7; border-radius: 8px; margin: 0; padding: 16px;
  min-width: 0 }
main { display: grid; gap: 16px; margin: 16px 0;
  grid-template-columns: repeat(auto-fit, minmax(min(100%, 460px), 1fr)) }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 2px 18px; margin: 0 } dd { margin: 0 }
dt, th, figcaption, footer { color: #5a6672; font-weight: normal }
figcaption, footer, .key { font-size: 13px } figcaption { margin-top: 6px }
.warning { background: #fff5e0; border-left: 4px solid #e69f00; margin: 10px 0 0; padding: 6px 10px }
.numbers { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
.numbers td, .numbers th { padding: 3px 6px; text-align: right; white-space: nowrap }
.numbers tr > :first-child { text-align: left; white-space: normal; min-width: 7em }
.wide { overflow-x: auto }
.matrix { margin: 8px auto; border-spacing: 2px; font-size: 14px; font-variant-numeric: tabular-nums;
  text-align: center; white-space: nowrap }
.matrix td, .matrix th { padding: 5px 8px } .matrix tr > :first-child { text-align: right }
.hit { background: rgb(86 180 233 / var(--share)) } .miss { background: rgb(230 159 0 / var(--share)) }
.upright { vertical-align: bottom } .upright span { writing-mode: vertical-rl; text-orientation: sideways }
.bar { width: 28% } .bar i { display: block; height: 12px; background: var(--c) }
.key { display: inline-block; margin-right: 10px }
.key i { display: inline-block; width: 10px; height: 10px; margin-right: 5px; border-radius: 50%; background: var(--c) }
.key .ring { background: none; border: 2px solid #e0245e; box-sizing: border-box }
svg { display: block; width: 100%; max-width: 700px }
text { font-size: 12px; fill: #3c4854; paint-order: stroke; stroke: #fff; stroke-width: 3px }
polyline { fill: none; stroke: var(--c); stroke-width: 2 } circle { fill: var(--c) }
polyline.faint { stroke-width: 1 } circle.ring { fill: none; stroke: #e0245e; stroke-width: 2.5 }
.band { fill: #0072b2; opacity: .16 } .rule { stroke: #e9edf0 } .edge { stroke: #8793a0 }
.mark, polyline.guide { stroke: #5a6672; stroke-width: 1; stroke-dasharray: 4 3 }
.scatter { stroke: #56b4e9; stroke-width: 4; stroke-linecap: round; opacity: .7 }
.mean { --c: #1d2630 } polyline.mean { stroke-width: 3 }
.c0 { --c: #0072b2 } .c1 { --c: #e69f00 } .c2 { --c: #009e73 } .c3 { --c: #d55e00 }
.c4 { --c: #cc79a7 } .c5 { --c: #56b4e9 } .c6 { --c: #332288 } .c7 { --c: #999933 } .faint { --c: #c3cad1 }
@media (min-width: 521px) { .few .hit, .few .miss { padding: 1.3em 1.5em } }
@media (max-width: 520px) {
  body { padding: 8px; font-size: 14px } header, figure { padding: 10px } main { gap: 8px; margin: 8px 0 }
  dl { gap: 2px 10px } text { font-size: 15px } .bar { display: none }
  .numbers, .matrix { font-size: 12px } .numbers td, .numbers th, .matrix td, .matrix th { padding: 3px }
}
</style>
)";

}  // namespace

std::string report_page(const Run& run) {
  constexpr size_t kMaxWarnings = 30;
  const std::vector<std::string>& warnings = run.result.warnings;
  Markup facts;
  for (const auto& [label, text] : summarise(run)) facts += Markup("<dt>{}<dd>{}\n", label, text);
  Markup notes;
  for (size_t k = 0; k < std::min(warnings.size(), kMaxWarnings + 1); ++k) {
    notes += Markup("<p class=\"warning\">Warning: {}</p>\n",
                    k < kMaxWarnings ? warnings[k] : "run.json has more");
  }
  Markup figures;
  for (const auto draw : {lambda_curves, coefficient_paths, degree_curves, path_curves, grid_map,
                          target_scores, chosen_lambdas, chosen_degrees}) {
    figures += draw(run);
  }
  const Predictions predictions = sample_predictions(run);
  for (const auto draw : {confusions, roc_curves, residuals}) figures += draw(run, predictions);
  for (const auto draw : {largest_coefficients, band_weights, standard_error_table, wald_intervals,
                          bootstrap_intervals, null_distribution, stability_paths, outer_folds,
                          certificates, phase_times}) {
    figures += draw(run);
  }
  const Markup body(
      "<title>glmsweep: {0}</title>\n<header><h1>{0}</h1><dl>{1}</dl>{2}</header>\n"
      "<main>{3}</main>\n<footer>glmsweep {4}. The numbers are in cv.csv, coef.npy and run.json."
      "</footer>\n</html>\n",
      short_name(run.request.data), facts, notes, figures, version());
  return kPageStart + body.text();
}

}  // namespace glmsweep::io
