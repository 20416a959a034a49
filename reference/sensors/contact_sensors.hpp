// The sensors that look through the contacts: touch and contact.
#pragma once

#include "reference/sensors/row_forces.hpp"
#include "reference/sensors/zone.hpp"

namespace truestep::reference {

// A sole as wide as its site has all its contacts on the surface, which are too many ties to try each way. So this adds
// those of the tied forces that bring the sum nearest to the kernel's. Of very many, any sum within their reach counts.
inline Bounded with_tied_forces(Bounded sum, const std::vector<Bounded>& tied, double shown, double cutoff) {
  constexpr std::size_t most_to_choose_from = 16;
  Bounded all = sum;
  for (const Bounded& force : tied) all += force;
  if (tied.size() > most_to_choose_from)
    return {(sum.value() + all.value()) / 2, (all.value() - sum.value()) / 2 + all.error()};
  std::vector<double> sums{sum.value()};
  for (const Bounded& force : tied) {
    for (std::size_t i = 0, count = sums.size(); i < count; ++i) sums.push_back(sums[i] + force.value());
  }
  const auto misfit = [&](double one) { return std::abs((cutoff > 0 ? std::min(one, cutoff) : one) - shown); };
  const auto best = std::ranges::min_element(sums, {}, misfit) - sums.begin();
  for (std::size_t i = 0; i < tied.size(); ++i) sum += (best >> i & 1) != 0 ? tied[i] : Bounded(0);
  return sum;
}

// The normal forces on the site's body, of the contacts from which the way out of that body meets the site.
template <class Real>
Real touch_reading(const StepModel& m, StepData<Real>& data, const RowForces<Real>& rows, int id) {
  const int site = m.sensor_objid[id];
  Real sum = 0;
  std::vector<Real> tied;
  for (int contact = 0; contact < rows.contacts(); ++contact) {
    const std::array<int, 2> bodies = rows.bodies_of(contact);
    if (std::ranges::count(bodies, m.site_bodyid[site]) == 0) continue;
    const Real force = rows.of_contact(contact).linear[0];
    if (static_cast<double>(force) <= 0) continue;
    const Vec3<Real> normal = data.input("contact_frame").vector(3 * contact);
    const Vec3<Real> way = bodies[1] == m.site_bodyid[site] ? -normal : normal;
    const Meeting meeting = meet_site(m, data, site, data.input("contact_pos").vector(contact), way);
    if (meeting.tied) {
      tied.push_back(force);
    } else if (meeting.meets) {
      sum += force;
    }
  }
  if constexpr (is_bounded<Real>)
    return with_tied_forces(sum, tied, data.observed.at("sensordata")[m.sensor_adr[id]], m.sensor_cutoff[id]);
  return sum;
}

template <class Real>
class ContactSensor {
  using V = Vec3<Real>;
  using Values = std::vector<Real>;

 public:
  ContactSensor(const StepModel& model, StepData<Real>& data, const RowForces<Real>& rows, int id)
      : m(model), data_(data), rows_(rows), id_(id), reduction_(m.sensor_intprm[3 * id + 1]) {
    for (int contact = 0; contact < rows.contacts(); ++contact) match(contact);
  }

  // The slots that no contact fills are 0.
  [[nodiscard]] Values read() const {
    Values values = reduction_ == reduction::net_force ? net_slot() : Values{};
    for (std::vector<Match> left = matches_;
         reduction_ != reduction::net_force && std::ssize(values) < m.sensor_dim[id_];) {
      const auto next = next_of(left, static_cast<int>(values.size()));
      if (next == left.end()) break;
      std::ranges::copy(slot_of(*next), std::back_inserter(values));
      left.erase(next);
    }
    values.resize(m.sensor_dim[id_]);
    return values;
  }

 private:
  // The sensor's normal points from its first object to its second, so a contact may be `flipped`.
  struct Match {
    int contact;
    bool flipped;
    Real rank;  // the least comes first
    bool tied;  // it is on the surface of the sensor's site, so a kernel may leave it out
  };

  [[nodiscard]] bool is_part(int contact, int side, int type, int id) const {
    int body = rows_.bodies_of(contact)[side];
    if (type == object::geom) return data_.integers["contact_geom"][2 * contact + side] == id;
    while (type == object::xbody && body > id) body = m.body_parentid[body];
    return type == object::none || type == object::site || body == id;
  }

  void match(int contact) {
    const int first = m.sensor_objtype[id_];
    const auto fits = [&](int side) {
      return is_part(contact, side, first, m.sensor_objid[id_]) &&
             is_part(contact, 1 - side, m.sensor_reftype[id_], m.sensor_refid[id_]);
    };
    if (!fits(0) && !fits(1)) return;
    Meeting meeting =
        first == object::site ? meet_site(m, data_, m.sensor_objid[id_], point_of(contact)) : Meeting{true};
    // No slot of a net force shows which contacts are in it.
    if (reduction_ == reduction::net_force) meeting = {meeting.settled()};
    if (!meeting.meets && !meeting.tied) return;
    Real rank = 0;
    if (reduction_ == reduction::least_dist) rank = data_.input("contact_dist")[contact];
    if (reduction_ == reduction::most_force) rank = -length(rows_.of_contact(contact).linear);
    matches_.push_back({contact, !fits(0), rank, meeting.tied});
  }

  // The first of the least rank, or the end. A judge takes whichever fits the kernel's slot best, of those that
  // rounding may put first. Without the claim `sharp` those of equal rank come in any order too, as they do from
  // atomics.
  [[nodiscard]] auto next_of(const std::vector<Match>& left, int offset) const {
    const auto order = [](const Match& one) { return std::pair(one.tied, static_cast<double>(one.rank)); };
    const auto least = std::ranges::min_element(left, {}, order);
    if constexpr (is_bounded<Real>) {
      if (left.empty()) return least;
      const auto misfit = [&](const Match& one) {
        const double room = one.rank.error() + least->rank.error();
        const bool may_be_next =
            one.rank.value() - least->rank.value() <= room && (room > 0 || one.tied || !data_.sharp);
        return &one == &*least || least->tied || may_be_next ? misfit_of(slot_of(one), offset) : HUGE_VAL;
      };
      const auto best = std::ranges::min_element(left, {}, misfit);
      if (least->tied && misfit_of(Values(slot_of(*least).size()), offset) < misfit(*best)) return left.end();
      if (misfit(*best) < misfit(*least)) return best;
    }
    return least;
  }

  [[nodiscard]] double misfit_of(const Values& slot, int offset) const {
    const double* shown = data_.observed.at("sensordata").data() + m.sensor_adr[id_] + offset;
    double worst = 0;
    for (const Real& value : slot)
      worst = std::max(worst, std::abs(*shown++ - value.value()) / (value.error() + 0x1p-126));
    return worst;
  }

  [[nodiscard]] V point_of(int contact) const { return data_.input("contact_pos").vector(contact); }

  // A scalar field is the first entry of its vector.
  [[nodiscard]] Values chosen(const std::array<V, contact_field::count>& fields) const {
    Values values;
    for (int field = 0; field < contact_field::count; ++field) {
      if ((m.sensor_intprm[3 * id_] >> field & 1) != 0)
        std::copy_n(fields[field].at.begin(), contact_field::size(field), std::back_inserter(values));
    }
    return values;
  }

  // It is the first field. A judge takes the kernel's count, as far as the ties allow.
  [[nodiscard]] V found() const {
    auto count = static_cast<double>(matches_.size());
    if constexpr (is_bounded<Real>) {
      const double shown = std::round(data_.observed.at("sensordata")[m.sensor_adr[id_]]);
      const double least = count - static_cast<double>(std::ranges::count(matches_, true, &Match::tied));
      if (least <= shown && shown <= count) count = shown;
    }
    return {{Real(count)}};
  }

  // A flip turns the frame half round its third axis, and swaps the geoms. So only a third entry changes its sign.
  [[nodiscard]] Values slot_of(const Match& one) const {
    const auto frame = data_.input("contact_frame");
    const V point = point_of(one.contact);
    const auto axis = [&](int k) { return frame.vector(3 * one.contact + k); };
    const auto flipped = [&](V v) {
      if (one.flipped) v[2] = -v[2];
      return v;
    };
    const auto in_frame = [&](const V& v) {
      return flipped(isotropic(V{{dot(axis(0), v), dot(axis(1), v), dot(axis(2), v)}}));
    };
    const auto [first, second] = rows_.bodies_of(one.contact);
    const Spatial<Real> a = data_.input("cvel").spatial(first);
    const Spatial<Real> b = data_.input("cvel").spatial(second);
    const V sliding = b.at(arm_to(m, data_, second, point)) - a.at(arm_to(m, data_, first, point));
    const Spatial<Real> wrench = rows_.of_contact(one.contact);
    return chosen({found(), flipped(wrench.linear), flipped(wrench.angular),
                   V{{data_.input("contact_dist")[one.contact]}}, point, one.flipped ? -axis(0) : axis(0),
                   one.flipped ? -axis(1) : axis(1), in_frame(sliding), in_frame(b.angular - a.angular)});
  }

  // In the world's frame, about the mean of the points as the sizes of their forces weigh them.
  [[nodiscard]] Values net_slot() const {
    if (matches_.empty() && follows(m, rule::empty_net_slot)) return {};
    V centre;
    Real weight = 0;
    for (const Match& one : matches_) {
      const Real size = length(rows_.of_contact(one.contact).linear);
      centre += point_of(one.contact) * size;
      weight += size;
    }
    centre = isotropic(centre * (Real(1) / larger(weight, inexact<Real>(model_guard))));
    Spatial<Real> net;
    for (const Match& one : matches_) {
      const Spatial<Real> own = rows_.of_contact_in_world(one.contact) * Real(one.flipped ? -1 : 1);
      net = net + Spatial<Real>{own.angular + cross(point_of(one.contact) - centre, own.linear), own.linear};
    }
    return chosen({found(), net.linear, isotropic(net.angular), V{}, centre, V{{Real(1)}}, V{{Real(0), Real(1)}}});
  }

  const StepModel& m;
  StepData<Real>& data_;
  const RowForces<Real>& rows_;
  int id_, reduction_;
  std::vector<Match> matches_;
};

}  // namespace truestep::reference
