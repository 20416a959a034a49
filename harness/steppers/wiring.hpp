// The launches of one step, and the buffers that join them.
#pragma once

#include "harness/steppers/pipeline.hpp"
#include "harness/steppers/stepper.hpp"

namespace truestep {

struct BufferPlan {
  Type type;
  Shape shape;      // of one world
  Array filling{};  // what each world starts with; zeros if it is empty
};

struct Link {
  const Stage* stage;  // null for an instrument
  Variant variant;
  std::map<std::string, std::string> inputs{}, outputs{};  // the buffer of each array
  Arrays constants{};
};

// A stage with the launches that change its formats.
struct Segment {
  const Stage* stage;
  std::size_t first, own, end;       // its links, and the stage's among them
  std::vector<std::string> outputs;  // buffers, in the order of the stage's outputs
};

// One buffer of a segment that a follower compares with its leader's.
struct Compared {
  std::size_t segment;
  std::string buffer;
};

// A step starts by carrying the outputs of the step before into the state, so all arrays of a step can be read after
// it.
struct Wiring {
  static constexpr std::string_view of_leader = "leader/";
  static constexpr const char* spans = "efc_spans";

  // A nudge's world is counted from `first_world`.
  Wiring(const Scenario& scenario, const Pipeline& pipeline, Probes probes, std::int64_t first_world);

  // Makes this a follower. Each of its stages takes the inputs that the leader's had, as the buffers leader/NAME, and
  // the buffer `scores` says how far the two are apart in each compared one.
  void follow(const Wiring& leader, const Module& module);

  // Whether efc_J and efc_A lie on the device without their zeros.
  [[nodiscard]] bool has_packed_rows() const { return buffers.contains(spans); }
  [[nodiscard]] const Link& link_of(std::size_t segment) const { return links[segments[segment].own]; }

  std::map<std::string, BufferPlan> buffers;
  std::vector<Link> links;
  std::vector<Segment> segments;
  std::vector<Compared> compared;
};

}  // namespace truestep
