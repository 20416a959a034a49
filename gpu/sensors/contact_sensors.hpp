// The sensors that look through the contacts: touch and contact.
#pragma once

#include "gpu/sensors/zone.hpp"

namespace truestep::gpu::sensors {

// A contact counts if the way out of the site's body from its point meets the site.
SIMT_DEVICE float touch(const Problem& p, int w, int site) {
  const int body = p.m.site_bodyid[site];
  float sum = 0;
  for (int contact = 0; contact < p.contacts(w); ++contact) {
    const bool second = p.body_of(w, contact, 1) == body;
    if (!second && p.body_of(w, contact, 0) != body) continue;
    const float force = p.wrench_of(w, contact).linear.x;
    const Vec3 way = planted(Fault::touch_without_ray) ? Vec3{} : p.axes_of(w, contact).x * (second ? -1 : 1);
    if (force > 0 && meets_site(p, w, site, p.point_of(w, contact), way)) sum += force;
  }
  return sum;
}

// It keeps no list of its matches, so their number has no limit. Each slot looks through the contacts again.
class ContactSensor {
 public:
  SIMT_DEVICE ContactSensor(const Problem& problem, int world, int id, const Vector<float>& values)
      : p(problem), w(world), id_(id), reduction_(p.m.sensor_intprm[3 * id + 1]), values_(values) {}

  SIMT_DEVICE void read() {
    for (int contact = 0; contact < p.contacts(w); ++contact) found_ += sign_of(contact) != 0 ? 1 : 0;
    if (reduction_ == reduction::net_force) {
      if (found_ > 0 || !p.m.follows(rule::empty_net_slot)) write_net();
    } else {
      for (int slot = 0, last = -1; slot < found_ && written_ < p.m.sensor_dim[id_]; ++slot) {
        last = next_after(last);
        if (last < 0) break;
        write_contact(last);
      }
    }
    while (written_ < p.m.sensor_dim[id_]) values_[written_++] = 0;
  }

 private:
  [[nodiscard]] SIMT_DEVICE bool is_part(int contact, int side, int type, int id) const {
    const int body = p.body_of(w, contact, side);
    if (type == object::geom) return p.geom[w](contact, side) == id;
    if (type == object::body) return body == id;
    return type != object::xbody || (body >= id && body < p.m.body_end[id]);
  }

  // 1 if the contact's normal points from the sensor's first object to its second, −1 if the other way, and else 0.
  [[nodiscard]] SIMT_DEVICE float sign_of(int contact) const {
    const DeviceModel& m = p.m;
    for (int side = 0; side < 2; ++side) {
      if (!is_part(contact, side, m.sensor_objtype[id_], m.sensor_objid[id_]) ||
          !is_part(contact, 1 - side, m.sensor_reftype[id_], m.sensor_refid[id_]))
        continue;
      if (m.sensor_objtype[id_] == object::site && !meets_site(p, w, m.sensor_objid[id_], p.point_of(w, contact)))
        return 0;
      return side == 0 || planted(Fault::unflipped_contact) ? 1 : -1;
    }
    return 0;
  }

  [[nodiscard]] SIMT_DEVICE float rank_of(int contact) const {
    if (reduction_ == reduction::least_dist) return p.dist[w][contact];
    return reduction_ == reduction::most_force ? -length(p.wrench_of(w, contact).linear) : 0;
  }

  [[nodiscard]] SIMT_DEVICE bool precedes(int a, int b) const {
    return rank_of(a) < rank_of(b) || (rank_of(a) == rank_of(b) && a < b);
  }

  // −1 if there is none, which a rank that is NaN can bring about.
  [[nodiscard]] SIMT_DEVICE int next_after(int last) const {
    int next = -1;
    for (int contact = 0; contact < p.contacts(w); ++contact) {
      if ((last < 0 || precedes(last, contact)) && (next < 0 || precedes(contact, next)) && sign_of(contact) != 0)
        next = contact;
    }
    return next;
  }

  SIMT_DEVICE void write(int field, const Vec3& value) {
    if ((p.m.sensor_intprm[3 * id_] >> field & 1) == 0) return;
    const bool scalar = field == contact_field::found || field == contact_field::dist;
    for (int k = 0; k < (scalar ? 1 : 3); ++k) values_[written_++] = value[k];
  }

  // The motion is that of the second geom against the first, in the contact's frame.
  SIMT_DEVICE void write_slot(const Spatial& wrench, float dist, const Vec3& point, const Vec3& normal,
                              const Vec3& tangent, const Spatial& motion) {
    write(contact_field::found, {static_cast<float>(found_), 0, 0});
    write(contact_field::force, wrench.linear);
    write(contact_field::torque, wrench.angular);
    write(contact_field::dist, {dist, 0, 0});
    write(contact_field::pos, point);
    write(contact_field::normal, normal);
    write(contact_field::tangent, tangent);
    write(contact_field::linvel, motion.linear);
    write(contact_field::angvel, motion.angular);
  }

  // A flip turns the frame half round its third axis, and swaps the geoms. So only a third entry changes its sign.
  SIMT_DEVICE void write_contact(int contact) {
    const float sign = sign_of(contact);
    const auto flipped = [&](const Spatial& s) {
      return Spatial{s.angular.with(2, s.angular.z * sign), s.linear.with(2, s.linear.z * sign)};
    };
    const Vec3 point = p.point_of(w, contact);
    const Axes X = p.axes_of(w, contact);
    const Spatial motion =
        p.velocity_at(w, p.body_of(w, contact, 1), point).plus(p.velocity_at(w, p.body_of(w, contact, 0), point), -1);
    write_slot(flipped(p.wrench_of(w, contact)), p.dist[w][contact], point, X.x * sign, X.y * sign,
               flipped({X.to_local(motion.angular), X.to_local(motion.linear)}));
  }

  SIMT_DEVICE void write_net() {
    Vec3 centre{};
    float weight = 0;
    for (int contact = 0; contact < p.contacts(w); ++contact) {
      if (sign_of(contact) == 0) continue;
      const float size = length(p.wrench_of(w, contact).linear);
      centre = centre.plus(p.point_of(w, contact), size);
      weight += size;
    }
    centre = centre * (1 / at_least(weight, guard));
    Spatial net{};
    for (int contact = 0; contact < p.contacts(w); ++contact) {
      const float sign = sign_of(contact);
      if (sign == 0) continue;
      const Spatial own = p.wrench_in_world(w, contact);
      net = net.plus({own.angular + cross(p.point_of(w, contact) - centre, own.linear), own.linear}, sign);
    }
    write_slot(net, 0, centre, {1, 0, 0}, {0, 1, 0}, {});
  }

  const Problem& p;
  int w, id_, reduction_;
  Vector<float> values_;
  int found_ = 0, written_ = 0;
};

}  // namespace truestep::gpu::sensors
