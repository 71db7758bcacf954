#include "host/select/fixed_rows.hpp"

namespace glmsweep::detail {

FixedRowsScorer::FixedRowsScorer(Backend& backend, Collective& collective, const ValidationSet& set,
                                 std::span<const Term> terms, const KeptTerms& kept)
    : first_(collective.share_start(set.target().rows(), collective.rank())),
      own_(rows_of(set.rows(), first_,
                   collective.share_start(set.target().rows(), collective.rank() + 1) - first_)),
      target_(set.target().share(own_, first_)),
      rows_(backend, own_.x(), terms, kept.numbers.value_or(sequence(kept.all)), target_,
            share_rows(std::make_shared<Partition>(make_partition(set.target(), NoValidation{}, 0)),
                       target_, collective)),
      scorer_(rows_.matrix(), rows_.partition(), collective, kept.size()) {}

std::vector<SplitScores> FixedRowsScorer::validate(FitsBatch batch, Metric metric) {
  const Index step = scorer_.batch_targets();
  std::vector<SplitScores> all(batch.size());
  for (const auto& [first, count] : in_batches(batch.size(), step)) {
    add_split(
        scorer_.score_models({batch.first + first, batch.fits.subspan(first, count)}, metric, 0), 1,
        metric, std::span(all).subspan(first, count));
  }
  return all;
}

}  // namespace glmsweep::detail
