// The volume of a site, in which a sensor looks for contacts.
#pragma once

#include "reference/step/points.hpp"

namespace truestep::reference {

// `tied` is within rounding of the surface, so that a kernel may find either.
struct Meeting {
  bool meets, tied = false;

  // With a tie left to search_ties.
  [[nodiscard]] bool settled() const {
    return tied ? is_less(Bounded(meets ? -1 : 1, 2), Bounded(0), "a point against the surface of a site") : meets;
  }
};

// Whether a point, or the ray from it along `way`, meets a site's shape. Both are in the site's frame, and `way` is 0
// for the point alone.
Meeting meet_zone(const StepModel& m, int site, const Vec3<double>& point, const Vec3<double>& way);
Meeting meet_zone(const StepModel& m, int site, const Vec3<Bounded>& point, const Vec3<Bounded>& way);

// Both are in the world's frame.
template <class Real>
Meeting meet_site(const StepModel& m, StepData<Real>& data, int site, const Vec3<Real>& point,
                  const Vec3<Real>& way = {}) {
  const Pose<Real> frame = site_frame(m, data, site);
  const Mat3<Real> X = matrix_of(frame.r);
  const Vec3<Real> local = to_local(X, point - frame.p);
  const Vec3<Real> along = to_local(X, way);
  if constexpr (is_bounded<Real>) {
    return meet_zone(m, site, local, along);
  } else {
    return meet_zone(m, site, Vec3<double>::load(local.at.data()), Vec3<double>::load(along.at.data()));
  }
}

}  // namespace truestep::reference
