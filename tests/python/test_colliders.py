"""The judge of contacts on every pair of shapes, both ways, and the ways in which users bring their own collider."""

import itertools
import json
import subprocess
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest
import truestep
from support import cli
from truestep import Shape, _core, colliders
from truestep.accuracy import engines, scenes, study

KEPT = Path(__file__).parent / "collider_failures"
CUBE = Shape(
    "mesh",
    vertices=np.array(list(itertools.product((-0.1, 0.1), repeat=3))),
    faces=[[0, 1, 3], [0, 3, 2], [4, 5, 7], [4, 7, 6], [0, 1, 5], [0, 5, 4]]
    + [[2, 3, 7], [2, 7, 6], [0, 2, 6], [0, 6, 4], [1, 3, 7], [1, 7, 5]],
)
FLAT_FIELD = Shape("hfield", (1, 1, 0.1, 0.5), heights=np.zeros((5, 5)))


@pytest.fixture(scope="module")
def poses():
    return next(study.families(16 * colliders.PAIRS_OF_A_ROUND, 1, 3)).compiled()


def judged(inputs, contacts, sharp=False):
    return {(sample, a): rest for sample, a, _, *rest in _core.contact_errors(inputs, contacts, sharp)}


def shapes_of(model, geom):
    return tuple(colliders.KINDS[kind] for kind in model.geom_type[geom : geom + 2])


def ours(first, second, reach):
    inputs = colliders.inputs_of([(first, second, reach)])
    found = {name: values[0] for name, values in truestep.run("collision/serial", inputs).items()}
    sign = 1 if found["contact_geom"][0, 0] == 0 else -1
    return list(zip(found["contact_dist"], found["contact_pos"], sign * found["contact_frame"][:, :3], strict=True))[
        : found["ncon"]
    ]


def failed_checks(contacts, *shapes, reach=0, **options):
    report = truestep.check_collider(lambda *_: contacts, [(*shapes, reach)], **options)
    return {failure["check"] for failure in report.failures}


def test_our_kernel_needs_no_slack_for_any_shape_without_a_closed_form(poses):
    model, inputs = poses
    _, contacts = engines.of_truestep(model, inputs, "cpu")
    verdicts = judged(inputs, contacts, sharp=True)
    assert [failures for *_, failures in verdicts.values() if failures] == []
    closed = {"plane", "sphere", "capsule", "box"}
    assert not any(slack and not closed >= set(shapes_of(model, a)) for (_, a), (*_, slack, _) in verdicts.items())
    touching = Counter(
        shapes_of(model, a)
        for own, n in zip(contacts["contact_geom"], contacts["ncon"], strict=True)
        for a in set(own[:n, 0])
    )
    assert len(touching) == 33 and min(touching.values()) > 64


def test_so_do_the_references_own_contacts(poses):
    inputs = {name: values[:2] for name, values in poses[1].items()}
    contacts = truestep.reference("collision", inputs)
    contacts = {name: np.float32(values) if values.dtype.kind == "f" else values for name, values in contacts.items()}
    assert [failures for *_, failures in judged(inputs, contacts).values() if failures] == []


def test_mujoco_passes_but_for_a_few_poses_of_known_faults(poses):
    model, inputs = poses
    verdicts = judged(*engines.of_mujoco(model, inputs, "cpu"))
    wrong = [a for (_, a), (*_, failures) in verdicts.items() if failures]
    known = {tuple(path.stem.split("-")[:2]) for path in (KEPT / "mujoco").glob("*.xml")}
    assert {shapes_of(model, a) for a in wrong} <= known and len(wrong) < len(verdicts) / 200


@pytest.mark.parametrize("engine", ["truestep", "mujoco"])
@pytest.mark.parametrize("fault", ["dropped", "reversed", "shallower", "deeper"])
def test_contacts_that_are_made_wrong_fail_wherever_the_overlap_is_clear(poses, engine, fault):
    model, inputs = poses
    inputs = {name: values[:4] for name, values in inputs.items()}
    _, right = engines.ENGINES[engine](model, inputs, "cpu")
    verdicts = judged(inputs, right)
    least = defaultdict(lambda: np.inf)
    for sample, count in enumerate(right["ncon"]):
        for a, dist in zip(right["contact_geom"][sample, :count, 0], right["contact_dist"][sample], strict=False):
            least[sample, a] = min(least[sample, a], dist)
    # Half the depth may be within what 35 steps of a search leave beside a huge shape or on the edges that a margin
    # rounds, or within the unevenness of a thin mesh's merged faces.
    least_shift = np.float32([{"huge": 0.01, "margin": 0.01, "thin": 5e-4}.get(kind, 0) for kind in _core.pose_kinds])
    kinds = np.clip(right["contact_geom"][..., 0] // 66, 0, len(least_shift) - 1)
    shift = np.maximum(abs(right["contact_dist"]) / 2, least_shift[kinds])
    changes = {
        "dropped": {"ncon": 0 * right["ncon"]},
        "reversed": {"contact_frame": -right["contact_frame"]},
        "shallower": {"contact_dist": right["contact_dist"] + shift},
        "deeper": {"contact_dist": right["contact_dist"] - shift},
    }
    wrong = judged(inputs, right | changes[fault])

    def is_clear(sample, a):
        huge = _core.pose_kinds[a // 66] == "huge"
        room = 2e-4 + 20 * verdicts[sample, a][0] + (3e-3 if huge and fault == "dropped" else 0)
        # Deep in each other, right colliders differ by more.
        return (-0.01 if huge else -0.006) < least[sample, a] < inputs["pair_margin"][sample, a // 2] - room

    clear = [(sample, a) for sample, a in least if is_clear(sample, a)]
    assert len({shapes_of(model, a) for _, a in clear}) == 33
    of_kinds = Counter(_core.pose_kinds[a // 66] for _, a in clear)
    assert min(of_kinds[kind] for kind in ("margin", "huge", "thin")) > 10
    assert [(shapes_of(model, a), sample, a) for sample, a in clear if not wrong[sample, a][-1]] == []


def exact_axes(first, second):
    """The greatest separation along all normals of faces and of pairs of edges."""
    points = [np.float64(one.vertices) @ np.float64(one.matrix).T + one.position for one in (first, second)]
    corners = [own[one.faces] for own, one in zip(points, (first, second), strict=True)]
    edges = [(own - np.roll(own, 1, axis=1)).reshape(-1, 3) for own in corners]
    axes = [np.cross(own[:, 1] - own[:, 0], own[:, 2] - own[:, 0]) for own in corners]
    axes = np.vstack([*axes, np.cross(edges[0][:, None], edges[1]).reshape(-1, 3)])
    axes = axes[np.linalg.norm(axes, axis=1) > 1e-12]
    heights = [axes @ own.T / np.linalg.norm(axes, axis=1, keepdims=True) for own in points]
    return max((heights[1].min(1) - heights[0].max(1)).max(), (heights[0].min(1) - heights[1].max(1)).max())


def test_the_search_over_directions_finds_the_exact_axis_of_two_polytopes():
    pairs = [pair for pair in truestep.hard_poses(16, kinds=["mesh"]) if len(pair[0].faces) * len(pair[1].faces) < 6000]
    compared = 0
    for first, second, _ in pairs:
        # With matrices that are exact, both see the same shapes.
        turned = [
            replace(one, vertices=np.float32(one.vertices @ one.matrix.T), matrix=np.eye(3)) for one in (first, second)
        ]
        truth = truestep.reference("collision", colliders.inputs_of([(*turned, 0)]))
        if truth["ncon"][0] > 0:
            size = float(max(abs(one.vertices).max() for one in turned))
            assert truth["contact_dist"][0, : truth["ncon"][0]].min() == pytest.approx(
                exact_axes(*turned), abs=3e-7 * size
            )
            compared += 1
    assert compared > 40


def test_a_users_collider_passes_and_a_wrong_one_fails_by_its_pair():
    def spheres(first, second, reach, rounded=0):
        way = np.float64(second.position) - first.position
        dist, normal = np.linalg.norm(way) - first.size[0] - second.size[0], way / np.linalg.norm(way)
        return [(dist + rounded, first.position + normal * (first.size[0] + dist / 2), normal)] if dist <= reach else []

    pairs = truestep.hard_poses(kinds=["sphere"])
    assert len(pairs) == 32 and truestep.check_collider(spheres, pairs)
    report = truestep.check_collider(lambda *pair: spheres(*pair, rounded=1e-5), pairs)
    assert "depth" in {failure["check"] for failure in report.failures} and "sphere-sphere-0" in str(report)


@pytest.mark.parametrize("result", [None, [(0, (0, 0, 0))]])
def test_a_collider_that_gives_no_list_of_contacts_is_told_so(result):
    ball, floor = Shape("sphere", (0.1, 0, 0)), Shape("plane", (0, 0, 1))
    with pytest.raises(truestep.InputError, match=r"pair 0: the collider gave .* \(distance, point, normal\)"):
        truestep.check_collider(lambda *_: result, [(floor, ball, 0)])


def test_shapes_may_come_in_either_order():
    pairs = [
        (second, first, reach) for first, second, reach in truestep.hard_poses(1, kinds=["plane", "hfield", "mesh"])
    ]
    truestep.check_collider(ours, pairs).require()


def test_one_contact_under_a_flush_face_fails_unless_the_collider_says_so():
    shapes, one = (CUBE, replace(CUBE, position=(0, 0, 0.199))), [(-0.001, (0, 0, 0.0995), (0, 0, 1))]
    assert failed_checks(one, *shapes) == {"support"}
    assert failed_checks(one, *shapes, several=False) == set()


def test_a_contact_that_pushes_a_body_down_into_a_field_fails():
    ball = Shape("sphere", 0.1, (0.3, 0.1, 0.09))
    assert failed_checks([(-0.01, (0.3, 0.1, -0.005), (0, 0, 1))], FLAT_FIELD, ball) == set()
    assert "normal" in failed_checks([(-0.69, (0.3, 0.1, -0.155), (0, 0, -1))], FLAT_FIELD, ball)


def ball_on_flat_field(x, y, dist=-0.001):
    """The contacts, the field and the ball."""
    return [(dist, (x, y, dist / 2), (0, 0, 1))], FLAT_FIELD, Shape("sphere", 0.1, (x, y, 0.1 + dist))


@pytest.mark.parametrize(("x", "y", "prisms"), [(0.3, 0.1, 1), (0.25, 0.25, 2), (0, 0, 6)])
def test_a_contact_may_be_repeated_once_for_each_prism_that_meets_at_it(x, y, prisms):
    one, *shapes = ball_on_flat_field(x, y)
    assert failed_checks(one * prisms, *shapes) == set()
    assert failed_checks(one * (prisms + 1), *shapes) == {"duplicates"}


def test_a_box_that_is_collided_twice_with_a_field_fails():
    shapes = FLAT_FIELD, Shape("box", (0.1, 0.1, 0.1), (0.25, 0.2, 0.099))
    contacts = ours(*shapes, 0)
    assert failed_checks(contacts, *shapes) == set() and failed_checks(contacts * 2, *shapes) == {"duplicates"}


def test_a_ball_on_a_mesh_has_no_patch_whose_corner_it_could_repeat():
    shapes, one = (CUBE, Shape("sphere", 0.1, (0, 0, 0.199))), [(-0.001, (0, 0, 0.0995), (0, 0, 1))]
    assert failed_checks(one, *shapes) == set() and failed_checks(one * 2, *shapes) == {"duplicates"}


def test_fifty_contacts_excuse_a_lost_one_only_if_they_come_from_enough_prisms():
    # The plate's far end is twice as deep as its middle, and all contacts are in its near half.
    turn = np.array([[np.cos(0.002), 0, np.sin(0.002)], [0, 1, 0], [-np.sin(0.002), 0, np.cos(0.002)]])
    plate = Shape("box", (0.9, 0.9, 0.05), (0, 0, 0.048), turn)

    def contacts_along(ys):
        points = [plate.position + turn @ (-0.3, y, -0.05) for y in ys]
        return [(z, (x, y, z / 2), (0, 0, 1)) for x, y, z in points]

    assert failed_checks(contacts_along(np.linspace(-0.89, 0.89, 50)), FLAT_FIELD, plate) == set()
    assert failed_checks(contacts_along(np.linspace(-0.89, 0.89, 49)), FLAT_FIELD, plate) == {"depth"}
    assert failed_checks(contacts_along(np.linspace(0.01, 0.1, 50)), FLAT_FIELD, plate) == {"depth"}


@pytest.mark.parametrize("shape", [Shape("sphere", 0.2, (0.01, 0, 0.183)), Shape("box", (0.1,) * 3, (0.01, 0, 0.098))])
def test_mujoco_passes_where_a_fine_field_fills_its_list(shape):
    bumps = np.random.default_rng(0).uniform(0, 1, (41, 41))
    field = Shape("hfield", (0.3, 0.3, 0.005, 0.5), np.zeros(3), np.eye(3), heights=bumps)
    scene = scenes.scene_of([(field, replace(shape, size=np.atleast_1d(shape.size), matrix=np.eye(3)), 0)])
    model = mujoco.MjModel.from_xml_string(scene)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    assert data.ncon == 50 and study.failures_in("mujoco", scene, "cpu") == {}


@pytest.mark.parametrize("dist", [-0.001, 0.001])
def test_a_margin_excuses_nothing_on_a_field(dist):
    right, *shapes = ball_on_flat_field(0.3, 0.1, dist)
    ((_, pos, normal),) = right
    assert failed_checks(right, *shapes, reach=0.002) == set()
    assert failed_checks([], *shapes, reach=0.002) == {"presence"}
    assert "normal" in failed_checks([(dist, pos, (0, 0, -1))], *shapes, reach=0.002)
    assert "depth" in failed_checks([(dist - 0.001, pos, normal)], *shapes, reach=0.002)


def test_the_contact_on_the_highest_peak_may_not_be_lost():
    heights = np.zeros((5, 5))
    heights[2, [1, 3]] = 1, 0.95
    shapes = replace(FLAT_FIELD, heights=heights), Shape("box", (0.7, 0.3, 0.1), (0, 0, 0.19))
    deep, shallow = (-0.01, (-0.5, 0, 0.095), (0, 0, 1)), (-0.005, (0.5, 0, 0.0925), (0, 0, 1))
    assert failed_checks([deep, shallow], *shapes) == set() and failed_checks([shallow], *shapes) == {"depth"}


def test_a_prisms_depth_is_judged_with_the_slacks_of_its_own_contact():
    # MuJoCo clips the cap on one prism and so loses its deepest point, while the field's deepest contact is on another.
    model = mujoco.MjModel.from_xml_path(str(KEPT.parent / "scenes/drum_over_field.xml"))
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    shapes = colliders.pairs_in(engines.inputs_in(model, data.geom_xpos[None], data.geom_xmat[None]))[0]
    contacts = sorted(((one.dist, one.pos, one.frame[:3]) for one in data.contact), key=lambda one: one[0])
    assert min(dist for dist, *_ in ours(*shapes)) < contacts[0][0] - 5e-5
    assert failed_checks(contacts, *shapes[:2], reach=shapes[2]) == set()
    assert failed_checks(contacts[:1], *shapes[:2], reach=shapes[2]) == {"depth"}


def test_a_ball_gets_no_slack_for_clipping():
    shapes = CUBE, Shape("sphere", 0.1, (0, 0, 0.19))
    assert failed_checks([(-0.01, (0, 0, 0.095), (0, 0, 1))], *shapes) == set()
    assert "points" in failed_checks([(-0.01, (0, 0, 0.0957), (0, 0, 1))], *shapes)


def test_a_ball_that_has_sunk_into_a_field_is_lifted_and_not_pushed_against_an_inner_wall():
    contacts = ours(FLAT_FIELD, Shape("sphere", 0.02, (0.495, 0.1, -0.03)), 0)
    assert [(round(float(dist), 6), list(normal)) for dist, _, normal in contacts] == [(-0.05, [0, 0, 1])]


def test_an_edge_that_runs_along_a_sliver_gets_no_contact_past_its_tip():
    corners = np.array([[-0.02, -1e-4, 0], [-0.02, 1e-4, 0], [0.02, 0, 1e-6], [-0.02, 0, 0.05]])
    blade = Shape("mesh", vertices=corners, faces=[[0, 1, 2], [0, 3, 1], [1, 3, 2], [0, 2, 3]])
    places = itertools.product((0, 1e-8, -1e-8, -1e-7), (2e-6, 1e-5))
    inputs = colliders.inputs_of([(CUBE, replace(blade, position=(0, 0.1 + y, 0.1 - depth)), 0) for y, depth in places])
    assert truestep.check("collision", inputs, truestep.run("collision/serial", inputs), sharp=True)


def test_a_hull_of_thousands_of_vertices_passes():
    points = np.random.default_rng(1).normal(size=(4000, 3))
    points *= [0.1, 0.08, 0.05] / np.linalg.norm(points, axis=1, keepdims=True)
    ball = Shape("mesh", (), np.zeros(3), np.eye(3), points)
    pairs = [
        (ball, replace(ball, position=np.array([x, 0.01, z])), 0) for x, z in ((0, 0.099), (0.19, 0), (0.01, 0.02))
    ]
    assert study.failures_in("truestep", scenes.scene_of(pairs), "cpu") == {}
    model = mujoco.MjModel.from_xml_string(scenes.scene_of(pairs))
    assert engines.step_model(model)[0]["hull_vertnum"].min() > 3900


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        (replace(CUBE, faces=CUBE.faces[1:]), "has a hole"),
        (replace(CUBE, faces=[[0, 1, 8], *CUBE.faces[1:]]), "hull_face[0,2] is 8"),
        (replace(CUBE, vertices=CUBE.vertices * [1, 1, 0]), "is flat"),
        (replace(CUBE, vertices=np.vstack([[0, 0, 0], CUBE.vertices[1:]])), "not its convex hull"),
        (replace(CUBE, vertices=CUBE.vertices * np.nan), "hull_vert"),
        (replace(CUBE, faces=None), "the faces of shape 0 of pair 1"),
        (replace(FLAT_FIELD, heights=np.zeros((1, 5))), "2 or more"),
        (replace(FLAT_FIELD, heights=np.full((2, 2), -9)), "under the underside"),
        (Shape("cone", 1), "'cone'"),
        (Shape("cylinder", 1), "the size of shape 0 of pair 1"),
        (Shape("ellipsoid", (1, 0, 1)), "should be positive"),
        (Shape("sphere", 1, matrix=2 * np.eye(3)), "no rotation"),
    ],
)
def test_a_broken_shape_is_refused_with_its_cause(shape, words):
    with pytest.raises(truestep.InputError) as refusal:
        truestep.check_collider(lambda *_: [], [(CUBE, replace(CUBE, position=(1, 0, 0)), 0), (shape, CUBE, 0)])
    assert words in str(refusal.value) and "pair 1" in str(refusal.value)


def test_check_takes_a_dump_of_distances_points_and_normals_alone(tmp_path):
    inputs = {name: values[:1] for name, values in truestep.load("hard_poses")["collision"].inputs.items()}
    found = truestep.run("collision/parallel", inputs)
    bare = {name: found[name] for name in ("ncon", "contact_geom", "contact_dist", "contact_pos", "contact_frame")}
    for outputs, status in (
        (bare, 0),
        (bare | {"contact_dist": bare["contact_dist"] / 2}, 1),
        (bare | {"contact_dim": found["contact_dim"]}, 2),
    ):
        truestep.write_dump(tmp_path / "mine.h5", {"collision": (inputs, outputs)})
        assert cli("check", tmp_path / "mine.h5").status == status


@pytest.mark.parametrize("path", sorted(KEPT.glob("mujoco*/*.xml")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_our_kernel_is_right_in_each_scene_that_an_engine_fails(path):
    assert study.failures_in("truestep", path.read_text(), "cpu") == {}
    if path.parent.name == "mujoco":
        assert path.stem.split("-")[-1] in study.failures_in("mujoco", path.read_text(), "cpu")[0]


def test_the_table_has_every_pair_and_keeps_scenes_in_a_new_folder_only(tmp_path):
    command = [sys.executable, "-m", "truestep.accuracy", "--engine", "mujoco", "--poses", "5000", "--sizes", "1"]
    done = subprocess.run([*command, "--scenes", tmp_path / "new"], capture_output=True, text=True)
    assert done.returncode == 1 and done.stdout.count("\n| ") == 34 and list(tmp_path.glob("new/mujoco/*.xml"))
    done = subprocess.run([*command, "--scenes", tmp_path / "new"], capture_output=True, text=True)
    assert done.returncode == 2 and "is there already" in done.stderr


@pytest.mark.parametrize(
    "fault",
    [
        "lost-cluster",
        "one-point-face",
        "coarse-polytope",
        "rounded-rim",
        "unscaled-support",
        "other-diagonal",
        "tight-box",
    ],
)
def test_bisect_puts_each_planted_fault_in_collision(fault, tmp_path):
    scene, result = "terrain" if fault == "other-diagonal" else "crockery", tmp_path / "result.json"
    options = ["--good", "fast", "--bad", "fast", "--steps", 150, "--worlds", 1, "--device", "emu32", "--json", result]
    done = subprocess.run(
        [truestep.prefix / "bin/truestep", "bisect", scene, "--fault", fault, *map(str, options)], cwd=tmp_path
    )
    assert done.returncode == 1 and json.loads(result.read_text())["stage"] == "collision"


@pytest.mark.parametrize(
    ("asset", "words"),
    [('file="gone.stl"', "gone.stl"), ('file="empty.stl"', "empty.stl"), ('vertex="0 0 0 1 0 0 0 1 0 1 1 0"', "part")],
)
def test_a_model_with_a_missing_or_broken_mesh_is_refused_by_name(asset, words, tmp_path):
    (tmp_path / "empty.stl").touch()
    body = '<geom type="plane" size="1 1 1"/><body><freejoint/><geom type="mesh" mesh="part"/></body>'
    (tmp_path / "robot.xml").write_text(
        f'<mujoco><asset><mesh name="part" {asset}/></asset><worldbody>{body}</worldbody></mujoco>'
    )
    done = cli("rollout", tmp_path / "robot.xml")
    assert done.status == 2 and "robot.xml" in done.text and words in done.text


def test_sides_that_nearly_coincide_ask_for_no_contact_where_rounding_decides_their_crossing():
    # The upper box stands on an edge, 0.1 mm deep. Its side crosses the lower one's about where it leaves the face.
    tilt, yaw = 0.018, 1.7e-4
    lifted = np.array([[1, 0, 0], [0, np.cos(tilt), -np.sin(tilt)], [0, np.sin(tilt), np.cos(tilt)]])
    turned = np.array([[np.cos(yaw), -np.sin(yaw), 0], [np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]]) @ lifted
    lower = Shape("box", (0.04, 0.1, 0.05), (0, 0, 0.5))
    pairs = []
    for inside in np.linspace(0, 3e-6, 61):
        centre = np.array([-0.04 + inside, -0.05, 0.5499]) - turned @ [-0.02, -0.05, -0.05]
        pairs.append((lower, Shape("box", (0.02, 0.05, 0.05), centre, turned), 0))
    assert {len(ours(*pair)) for pair in pairs} == {2, 3}
    assert truestep.check_collider(ours, pairs).failures == []
    assert "support" in failed_checks(ours(*pairs[-1])[:1], *pairs[-1][:2])


def test_a_broad_phase_that_forgets_the_second_geom_of_a_body_fails(tmp_path):
    model = tmp_path / "dumbbells.xml"
    model.write_text("""<mujoco><worldbody><geom type="plane" size="1 1 .1"/>
        <body pos="0 0 .099"><freejoint/><geom size=".1" pos="-.3 0 0"/><geom size=".1" pos=".3 0 0"/></body>
        <body pos=".3 0 .29"><freejoint/><geom size=".1" pos="0 .6 0"/><geom size=".1"/></body>
        </worldbody></mujoco>""")
    command = "verify", model, "--variant=collision/queued", "--device=emu32"
    assert cli(*command).status == 0
    faulty = cli(*command, "--fault=tight-run")
    assert faulty.status == 1 and "check presence" in faulty.text


def drums():
    """Flush faces with corners that tie, and with more corners than one lane or the whole warp can keep."""
    pairs = []
    for corners in (8, 100, 1000):
        angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
        points = np.array([(np.cos(a), np.sin(a), z) for z in (-0.5, 0.5) for a in angles])
        drum = Shape("mesh", (), np.zeros(3), np.eye(3), points)
        pairs += [(drum, replace(drum, position=np.array([x, 0, 0.999])), 0) for x in (0, 0.3)]
    return engines.initial_inputs(mujoco.MjModel.from_xml_string(scenes.scene_of(pairs)))


def test_a_warp_that_shares_a_search_gets_the_bits_of_one_thread(poses):
    for inputs in (poses[1], drums()):
        alone, shared = (truestep.run(f"collision/{name}", inputs) for name in ("serial", "queued"))
        assert alone["ncon"].min() >= 24
        assert {name for name in alone if alone[name].tobytes() != shared[name].tobytes()} == set()
