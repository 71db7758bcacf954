// Runs ScanRisks, the kernel of Cox's loss, with scratch for as many teams as fill the device.
#pragma once

#include "host/base/memory.hpp"
#include "host/data/design_matrix.hpp"

namespace glmsweep::detail {

class RiskScanner {
 public:
  RiskScanner(const DesignMatrix& x, Index max_models)
      : backend_(x.backend()),
        sets_(x.risk_sets()),
        teams_(batch_size(backend_.tuning().batch_bytes, kDoublesPerRow * x.rows(),
                          std::min(max_models, std::max<Index>(backend_.tuning().full_teams,
                                                               backend_.tuning().workers)))),
        of_rows_(backend_, x.rows(), ScanRisks<double>::kRowColumns, teams_),
        of_times_(backend_, sets_.time_count, ScanRisks<double>::kTimeColumns, teams_) {}

  /// The most that one team needs.
  static constexpr Index kDoublesPerRow =
      Index{ScanRisks<double>::kRowColumns} + 2 * ScanRisks<double>::kTimeColumns;

  /// It fills in the kernel's sets and scratch.
  template <class Real>
  void run(ScanRisks<Real> kernel) const {
    const Index teams = std::min(teams_, kernel.z.cols);
    kernel.sets = sets_;
    kernel.of_rows = of_rows_.all().slice(0, teams);
    kernel.of_times = of_times_.all().slice(0, teams);
    backend_.launch(kernel, teams, kDoublesPerRow * kernel.z.rows);
  }

  /// The sums of LossEntry, one replicate after another. Replicate k has column k of z, which is
  /// spoiled.
  std::vector<double> losses(Mat z, std::span<const Replicate> replicates) const {
    const Buffer<Replicate> on_device(backend_, replicates);
    const Buffer<Index> each(backend_, sequence(z.cols));
    const Matrices sums(backend_, kLossEntries, z.cols);
    run(ScanRisks<double>{
        {}, RiskOutput::residuals, z, each.data(), on_device.data(), sums.view()});
    return sums.download();
  }

 private:
  Backend& backend_;
  RiskSets sets_;
  Index teams_;
  Matrices of_rows_;
  MatricesOf<RiskSum> of_times_;
};

}  // namespace glmsweep::detail
