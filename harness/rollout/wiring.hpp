// The launches of one step, and the buffers that join them.
#pragma once

#include "harness/rollout/pipeline.hpp"
#include "harness/stages/stage.hpp"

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

// A step starts by copying the buffers NAME_next and qacc to the state, so all arrays of a step can be read after it.
struct Wiring {
  Wiring(const Scenario& scenario, const Pipeline& pipeline, bool screened);

  std::map<std::string, BufferPlan> buffers;
  std::vector<Link> links;
};

}  // namespace truestep
