// The loop of a bisect that takes one step of both sides after the other.
#pragma once

#include "harness/bisect/bisection.hpp"
#include "harness/core/progress.hpp"

namespace truestep {

// `Search` is made from the two sides and `found`, and has `take_step`. The loop ends at a violation or a note.
template <class Search>
void search_each_step(const StepperChoice& good, const StepperChoice& bad, const std::function<bool()>& interrupted,
                      Bisection& found) {
  for (const StepperChoice* side : {&good, &bad}) side->require_steps(found.planned_steps);
  found.judged_as_dump = true;
  Search search(good, bad, found);
  Progress progress("bisect", found.planned_steps);
  for (std::int64_t step = 0; step < found.planned_steps && !found.search.violation; ++step) {
    if (interrupted && interrupted()) break;
    search.take_step(step);
    if (!found.search.note.empty()) return found.notes.push_back(found.search.note);
    found.search.steps = step + 1;
    progress.advance(bad.scenario.name);
  }
}

}  // namespace truestep
