#include "harness/reduce/cuts.hpp"

#include <set>

#include "reference/step/geometry.hpp"
#include "truestep/step.hpp"

namespace truestep {
namespace {

using Place = reference::Vec3<double>;
using Turn = reference::Quat<double>;

// The attributes that name another element, by the path of the elements that they may name.
const std::map<std::string, std::string> references{
    {"//body", "body body1 body2 subtree1 subtree2"},
    {"//body/joint", "joint joint1 joint2 jointinparent"},
    {"//worldbody//geom", "geom geom1 geom2"},
    {"//worldbody//site", "site site1 site2 sidesite refsite cranksite slidersite"},
    {"/mujoco/tendon/*", "tendon tendon1 tendon2"},
    {"//general", "actuator"},
    {"//body | //worldbody//geom | //worldbody//site", "objname refname"}};

// Without these an element is invalid or is another, so no trial is spent on them.
constexpr const char* essential_attributes =
    "name model angle type size mass diaginertia vertex mesh hfield nrow ncol elevation mocap objtype reftype coef";

bool is_reference(const std::string& attribute) {
  return std::ranges::any_of(references, [&](const auto& entry) { return step::has_word(entry.second, attribute); });
}

// What has lost an element that it names goes too, and so does an asset that nothing uses.
void remove_orphans(pugi::xml_document& scene) {
  for (bool removed = true; std::exchange(removed, false);) {
    for (const auto& [path, attributes] : references) {
      std::set<std::string> names{"world"};
      for (const pugi::xpath_node& found : scene.select_nodes(path.c_str()))
        names.insert(found.node().attribute("name").value());
      for (const pugi::xpath_node& element : scene.select_nodes("/mujoco/*[not(self::worldbody)]/*")) {
        const auto is_lost = [&, &own = attributes](const pugi::xpath_node& found) {
          return step::has_word(own, found.attribute().name()) && !names.contains(found.attribute().value());
        };
        if (std::ranges::any_of(element.node().select_nodes(".//@*"), is_lost))
          removed = element.parent().remove_child(element.node());
      }
    }
  }
  for (const pugi::xpath_node& unused :
       scene.select_nodes("//asset/*[not(@name = //geom/@mesh or @name = //geom/@hfield)]"))
    unused.parent().remove_child(unused.node());
}

template <int N>
reference::Tuple<double, N> tuple_of(const pugi::xml_attribute& attribute, reference::Tuple<double, N> usual) {
  const std::vector<double> values = numbers_in(attribute);
  return values.size() == N ? reference::Tuple<double, N>::load(values.data(), 0) : usual;
}

class Cutter {
 public:
  Cutter(pugi::xml_document& scene, Arrays frames, const SceneTest& fails, const std::function<bool()>& stop)
      : best_(scene), frames_(std::move(frames)), fails_(fails), stop_(stop) {}

  void run() {
    remove_all("trees", "//worldbody/body");
    for (std::size_t before = SIZE_MAX; best_.select_nodes("//*").size() < before;) {
      before = best_.select_nodes("//*").size();
      remove_all("actuators and constraints",
                 "/mujoco/*[self::actuator or self::sensor or self::equality or self::tendon]/*");
      remove_all("bodies", "//body");
      dissolve_bodies();
      remove_all("geoms", "//worldbody//geom | //worldbody//site");
      remove_all("joints and pairs", "//body/joint | //contact/*");
    }
    remove_vertices();
    remove_all("inertias", "//inertial");
    edit_all(
        "attributes", [](const pugi::xml_document& scene) { return attributes_in(scene, false); },
        [](const pugi::xpath_node& found) { found.parent().remove_attribute(found.attribute()); });
    for (const int digits : {1, 3, 5}) {
      edit_all(
          "digits", [&](const pugi::xml_document& scene) { return longer_than(scene, digits); },
          [&](const pugi::xpath_node& found) {
            set_numbers(found.parent(), found.attribute().name(), numbers_in(found.attribute()), digits);
          });
    }
  }

 private:
  using Parts = std::vector<pugi::xpath_node>;

  bool attempt(const std::string& cut, const std::function<void(pugi::xml_document&)>& edit) {
    if (stop_()) return false;
    pugi::xml_document trial;
    trial.reset(best_);
    edit(trial);
    remove_orphans(trial);
    if (trial.select_node("//body/joint").node().empty() || !tried_.insert(scene_text(trial)).second) return false;
    const std::optional<Arrays> frames = fails_(trial, cut);
    if (!frames) return false;
    best_.reset(trial);
    frames_ = *frames;
    return true;
  }

  // Delta debugging: all at once, then by halves, and at last one by one. An edit takes its parts out of the count.
  void in_chunks(const std::function<int()>& count, const std::function<bool(int first, int end)>& edits) const {
    for (int chunk = count(); chunk > 0 && !stop_(); chunk = chunk > 1 ? (chunk + 1) / 2 : 0) {
      for (int first = 0; first < count() && !stop_();) {
        if (!edits(first, std::min(first + chunk, count()))) first += chunk;
      }
    }
  }

  void edit_all(const std::string& cut, const std::function<Parts(const pugi::xml_document&)>& parts_of,
                const std::function<void(const pugi::xpath_node&)>& edit) {
    in_chunks([&] { return static_cast<int>(parts_of(best_).size()); },
              [&](int first, int end) {
                return attempt(cut, [&](pugi::xml_document& trial) {
                  const Parts parts = parts_of(trial);
                  // A child goes before its parent.
                  for (int i = end - 1; i >= first; --i) edit(parts[i]);
                });
              });
  }

  static Parts select(const pugi::xml_document& scene, const char* path) {
    pugi::xpath_node_set found = scene.select_nodes(path);
    found.sort();
    return {found.begin(), found.end()};
  }

  void remove_all(const std::string& cut, const char* path) {
    edit_all(
        cut, [&](const pugi::xml_document& scene) { return select(scene, path); },
        [](const pugi::xpath_node& found) { found.parent().remove_child(found.node()); });
  }

  static Parts attributes_in(const pugi::xml_document& scene, bool with_essential) {
    Parts parts = select(scene, "//@*");
    std::erase_if(parts, [&](const pugi::xpath_node& found) {
      const std::string name = found.attribute().name();
      return is_reference(name) ||
             step::has_word(with_essential ? "name model mesh hfield" : essential_attributes, name);
    });
    return parts;
  }

  static Parts longer_than(const pugi::xml_document& scene, int digits) {
    Parts parts = attributes_in(scene, true);
    std::erase_if(parts, [&](const pugi::xpath_node& found) {
      pugi::xml_document scratch;
      set_numbers(scratch.append_child("rounded"), "values", numbers_in(found.attribute()), digits);
      const std::string_view text = found.attribute().value();
      return text.find_first_of("0123456789") == std::string::npos || text == "RK4" ||
             text == scratch.first_child().first_attribute().value();
    });
    return parts;
  }

  void remove_vertices() {
    for (std::size_t mesh = 0; mesh < select(best_, "//mesh").size(); ++mesh) {
      const auto vertices = [&](const pugi::xml_document& scene) {
        return numbers_in(select(scene, "//mesh/@vertex")[mesh].attribute());
      };
      const auto count = [&] { return static_cast<int>(vertices(best_).size() / 3); };
      in_chunks(count, [&](int first, int end) {
        return count() - (end - first) >= 4 && attempt("mesh vertices", [&](pugi::xml_document& trial) {
                 std::vector<double> rest = vertices(trial);
                 rest.erase(rest.begin() + 3 * first, rest.begin() + 3 * end);
                 set_numbers(select(trial, "//mesh")[mesh].node(), "vertex", rest);
               });
      });
    }
  }

  template <int N>
  [[nodiscard]] reference::Tuple<double, N> frame(const char* array, int index) const {
    return reference::Tuple<double, N>::load(frames_.at(array).values<double>().data(), index);
  }

  // It gets the pose and the velocity that it has now.
  void set_free(pugi::xml_node body, int id, int root) const {
    while (body.remove_child("joint")) {
    }
    set_numbers(body, "pos", frame<3>("xpos", id).at);
    set_numbers(body, "quat", frame<4>("xquat", id).at);
    const Place spin = frame<3>("cvel", 2 * id);
    const Place drift =
        frame<3>("cvel", 2 * id + 1) + cross(spin, frame<3>("xpos", id) - frame<3>("subtree_com", root));
    const Place own_spin = rotated(conjugate(frame<4>("xquat", id)), spin);
    pugi::xml_node joint = body.prepend_child("joint");
    joint.append_attribute("type") = "free";
    set_numbers(joint, "_qvel", std::array{drift[0], drift[1], drift[2], own_spin[0], own_spin[1], own_spin[2]});
  }

  // A body goes, and its children stay where they are: free, or on their own joints. Its parent may take its geoms too.
  enum class Heirs { free, bodies, everything };

  void dissolve(pugi::xml_document& scene, int id, Heirs heirs) const {
    const bool as_free = heirs == Heirs::free;
    const Parts bodies = select(scene, "//worldbody | //body");
    const auto id_of = [&](const pugi::xml_node& node) {
      return static_cast<int>(std::ranges::find(bodies, node, &pugi::xpath_node::node) - bodies.begin());
    };
    const pugi::xml_node body = bodies[id].node();
    pugi::xml_node parent = as_free ? bodies[0].node() : body.parent();
    const int root = id_of(body.select_node("ancestor-or-self::body[last()]").node());
    const Turn back = conjugate(frame<4>("xquat", id_of(parent)));
    const Turn turn = product(back, frame<4>("xquat", id));
    const Place place = rotated(back, frame<3>("xpos", id) - frame<3>("xpos", id_of(parent)));
    for (const pugi::xpath_node& found :
         body.select_nodes(heirs == Heirs::everything ? "body | geom | site" : "body")) {
      const pugi::xml_node child = found.node();
      if (as_free) {
        set_free(child, id_of(child), root);
      } else {
        set_numbers(child, "pos", (place + rotated(turn, tuple_of<3>(child.attribute("pos"), {}))).at);
        set_numbers(child, "quat", product(turn, tuple_of<4>(child.attribute("quat"), {{1, 0, 0, 0}})).at);
      }
      // The bodies stay behind all else, as their ids do.
      const pugi::xml_node first_body = child.name() == std::string("body") ? pugi::xml_node() : parent.child("body");
      first_body.empty() ? parent.append_move(child) : parent.insert_move_before(child, first_body);
    }
    body.parent().remove_child(body);
  }

  void dissolve_bodies() {
    for (int id = 1; id <= std::ssize(select(best_, "//body"));) {
      const auto works = [&](Heirs heirs) {
        return attempt("links", [&](pugi::xml_document& trial) { dissolve(trial, id, heirs); });
      };
      if (std::ranges::none_of(std::array{Heirs::free, Heirs::bodies, Heirs::everything}, works)) ++id;
    }
  }

  pugi::xml_document& best_;
  Arrays frames_;
  const SceneTest& fails_;
  const std::function<bool()>& stop_;
  std::set<std::string> tried_;
};

}  // namespace

void cut_down(pugi::xml_document& scene, Arrays frames, const SceneTest& fails, const std::function<bool()>& stop) {
  Cutter(scene, std::move(frames), fails, stop).run();
}

}  // namespace truestep
