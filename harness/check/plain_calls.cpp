#include "harness/check/plain_calls.hpp"

#include "harness/check/judging.hpp"

namespace truestep {
namespace {

// As in the reader, an axis is never left empty.
bool cut_arrays(const Arrays& counts, const Arrays& from, Arrays& to) {
  for (const auto& [name, values] : from) {
    const char* count = count_named_by(name);
    if (count == nullptr || !counts.contains(count)) {
      to.emplace_hint(to.end(), name, values);
      continue;
    }
    const auto used = static_cast<int>(counts.at(count).get(0));
    if (used < 0 || used > values.extent(0)) return false;
    to.emplace_hint(to.end(), name,
                    used > 0 ? values.first(used) : Array(values.type(), with_length(name, values.shape(), count, 1)));
  }
  return true;
}

}  // namespace

bool has_same_form(const Arrays& one, const Arrays& other) {
  return std::ranges::equal(one, other, [](const auto& a, const auto& b) {
    return a.first == b.first && a.second.type() == b.second.type() && a.second.shape() == b.second.shape();
  });
}

std::optional<Samples> cut_to_counts(const Stage& stage, const Arrays& in, const Arrays& out) {
  Arrays counts = pick(in, {"ncon", "nefc"});
  counts.merge(pick(out, {"ncon", "nefc"}));
  Samples cut;
  if (!cut_arrays(counts, in, cut.in) || !cut_arrays(counts, out, cut.out)) return std::nullopt;
  for (const auto& [name, length] : capacities_of(stage, cut.out, 0)) cut.in[name] = filled(Type::int32, {}, length);
  return cut;
}

void complete_plain_inputs(const Stage& stage, Arrays& in) {
  stage.check_values(in);
  if (stage.is(step::on_model)) return;
  Arrays batch;
  for (const auto& [name, values] : in) batch.emplace_hint(batch.end(), name, values.as_batch());
  stage.add_defaults_for_judge(batch);
  for (const auto& [name, values] : batch) {
    if (!in.contains(name)) in.emplace(name, values[0]);
  }
}

bool is_plain_call(const Stage& stage, const Arrays& in, const Arrays& out, const DumpOptions& options,
                   std::set<std::string>& assumed) {
  // The reader may mirror a symmetric output or choose a triangle, which depends on the values.
  if (options.precision != 32 || stage.is(step::in_solve) || stage.is(step::overflows) || stage.is(step::of_noslip))
    return false;
  try {
    const Samples read = read_one_call(stage, in, out, options, assumed);
    const Samples checked = one_sample(prepare_samples(stage, read, Type::float32, 0, assumed), 0);
    const auto has_own_rank = [](const Arrays& given, const Arrays& own) {
      return std::ranges::all_of(given, [&](const auto& entry) {
        return own.contains(entry.first) && own.at(entry.first).shape().size() == entry.second.shape().size() &&
               own.at(entry.first).type() == entry.second.type();
      });
    };
    if (!has_own_rank(in, checked.in) || !has_own_rank(out, checked.out)) return false;
    std::optional<Samples> cut = cut_to_counts(stage, in, out);
    if (!cut) return false;
    complete_plain_inputs(stage, cut->in);
    return has_same_form(cut->in, checked.in) && has_same_form(cut->out, checked.out);
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace truestep
