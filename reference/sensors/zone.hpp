// The volume of a site, in which a sensor looks for contacts.
#pragma once

#include "reference/step/points.hpp"

namespace truestep::reference {

// Whether a point, or the ray from it along `way`, meets a site's shape. Both are in the site's frame, and `way` is 0
// for the point alone. Within rounding of the surface it is a tie.
bool meets_zone(const StepModel& m, int site, const Vec3<double>& point, const Vec3<double>& way);
bool meets_zone(const StepModel& m, int site, const Vec3<Bounded>& point, const Vec3<Bounded>& way);

// Both are in the world's frame.
template <class Real>
bool meets_site(const StepModel& m, StepData<Real>& data, int site, const Vec3<Real>& point,
                const Vec3<Real>& way = {}) {
  const Pose<Real> frame = site_frame(m, data, site);
  const Mat3<Real> X = matrix_of(frame.r);
  const Vec3<Real> local = to_local(X, point - frame.p);
  const Vec3<Real> along = to_local(X, way);
  if constexpr (is_bounded<Real>) {
    return meets_zone(m, site, local, along);
  } else {
    return meets_zone(m, site, Vec3<double>::load(local.at.data()), Vec3<double>::load(along.at.data()));
  }
}

}  // namespace truestep::reference
