#include "host/solvers/core/saved_models.hpp"

namespace glmsweep::detail {

bool is_finished(const Problem& problem, const Fits& fits, const GridPath& path, ModelId id,
                 Stage least) {
  const Fit& fit = fits.fit(path, id);
  return fit.stage >= least && fit.is_solved(problem.tolerance()) && path.lambdas[id.point] > 0;
}

bool are_finished(const Problem& problem, std::span<const Fits> fits, const GridPath& path,
                  Index first, Index count, Stage least) {
  for (const Fits& own : fits) {
    for (Index m = 0; m < count * path.points; ++m) {
      if (!is_finished(problem, own, path, {first + m / path.points, m % path.points}, least)) {
        return false;
      }
    }
  }
  return true;
}

SavedModels::SavedModels(const Problem& problem, std::span<const GridPath> grid,
                         const KeptTerms& terms, Index first, std::span<Fits> fits, bool lists)
    : problem_(problem),
      grid_(grid),
      terms_(terms),
      lists_(lists),
      first_(first),
      fits_(fits),
      saver_(problem.checkpoint, [this] {
        for (Index k = 0; k < std::ssize(fits_); ++k) {
          for (Index split = 0; split < problem_.splits(); ++split) add_records(k, split);
        }
      }) {
  // Points ascend in a record, and those of degree 1 come first. They have no powers to leave out.
  Index linear_points = 0;
  for (const GridPath& path : grid) linear_points += path.degree == 1 ? path.points : 0;
  for (Index k = 0; k < std::ssize(fits); ++k) {
    for (Index split = 0; split < problem.splits(); ++split) {
      const auto read = [&](Archive& archive, Index end) {
        for (Index point = 0; archive.has_more();) {
          archive(point);
          Archive::require(point >= 0 && point < fits[k].points);
          if (point >= end) return;
          const Index model = split * fits[k].points + point;
          problem.tracker.count_resumed(fits[k].fits[model].is_saved ? 0 : 1);
          archive_model(archive, fits[k], split, point);
        }
      };
      problem.checkpoint.find_unreduced(key(k, split),
                                        [&](Archive& own) { read(own, linear_points); });
      problem.checkpoint.find(key(k, split), [&](Archive& own) { read(own, fits[k].points); });
    }
  }
}

void SavedModels::archive_model(Archive& archive, Fits& fits, Index split, Index point) const {
  Fit& fit = fits.fits[split * fits.points + point];
  archive(fit.stage, fit.kkt, fit.train_score, fit.test_score);
  fit.is_saved = true;
  if (fit.stage != Stage::formed) return;
  Nonzeros model = archive.is_reading() ? Nonzeros() : terms_.spread(fits.nonzeros(split, point));
  archive.array(model, fits.outputs * (1 + terms_.all));
  if (!archive.is_reading()) return;
  lists_ ? fits.list(split) : fits.hold(split);
  fits.set(split, point, terms_.narrow(model));
}

RecordKey SavedModels::key(Index k, Index split) const {
  const Partition& partition = problem_.partition;
  const Index number = split == partition.full_fit() ? -1 : partition.first_split + split;
  return {RecordKind::models, {partition.repeat, first_ + k, number, 0}};
}

void SavedModels::add_records(Index k, Index split) {
  Archive archive;
  bool has_any = false;
  for (const GridPath& path : grid_) {
    for (ModelId id{split, 0}; id.point < path.points; ++id.point) {
      if (fits_[k].fit(path, id).is_saved ||
          !is_finished(problem_, fits_[k], path, id, Stage::scored)) {
        continue;
      }
      Index point = path.first_point + id.point;
      archive(point);
      archive_model(archive, fits_[k], split, point);
      has_any = true;
    }
  }
  if (has_any) problem_.checkpoint.add(key(k, split), std::move(archive));
}

}  // namespace glmsweep::detail
