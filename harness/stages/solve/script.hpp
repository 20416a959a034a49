// The calls that examine a solver. docs/solve.md says what each is for.
#pragma once

#include "harness/stages/stage.hpp"

namespace truestep {

namespace solve_call {
inline const std::string shipped = "as shipped";
inline const std::string polished = "polished";
inline const std::string one_step = "one step";
inline const std::string tight_cap = "under a lower cap";
inline const std::string start = "the start alone";
inline const std::string first_iteration = "one iteration";
inline const std::string rough_iteration = "one iteration with a rough search";
}  // namespace solve_call

// The calls of the two sharper gates, for a solver that takes any option: from its answer, and from a point that one
// Newton step leads back from.
Arrays polishing_call(const Arrays& shipped, const Array& answer);
Arrays one_step_call(const Arrays& shipped, const Array& start);
Array start_within_one_step(const Arrays& sample, const Array& minimiser);

// The results of those two calls, as a dump gives them, and a dump's trial with the calls that they stand for.
StageData results_of_gates(const StageData& data, const StageRunner& run);
void add_calls_of_gates(Trial& trial);

Arrays solve_as_shipped(const Arrays& in, const Abilities& abilities);
Script solve_script(const StageData& data, const Abilities& abilities);

// Only the calls of the three gates, with options that the variant takes.
Script solve_gates(const StageData& data, const Abilities& abilities);

}  // namespace truestep
