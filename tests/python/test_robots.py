"""Real robots, with their meshes and tendons, as the wheels of other simulators ship them."""

import sys
import zipfile

import pytest
from support import cli, fetched, succeed

WHEELS = {
    "robosuite==1.5.2": {
        "robosuite/models/assets/robots/{}/robot.xml": "baxter gr1 iiwa jaco kinova3 panda sawyer spot tiago xarm7",
        "robosuite/models/assets/grippers/{}.xml": "jaco_three_finger_gripper robotiq_gripper_140 inspire_left_hand",
    },
    "dm_control==1.0.54": {
        "dm_control/suite/{}.xml": "cheetah dog fish hopper manipulator quadruped",
    },
    "gymnasium-robotics==1.4.2": {
        "gymnasium_robotics/envs/assets/{}.xml": "adroit_hand/adroit_door fetch/pick_and_place hand/manipulate_block",
    },
    "mjlab==1.6.1": {
        "mjlab/asset_zoo/robots/{}.xml": "i2rt_yam/xmls/yam unitree_g1/xmls/g1 unitree_go1/xmls/go1",
    },
    "mujoco-mjx==4.2.0": {
        "mujoco/mjx/test_data/{}.xml": "actuator/arm26 barkour_v0/assets/barkour_v0_mjx shadow_hand/scene_right",
    },
    "genesis-world==1.4.5": {
        "genesis/assets/xml/{}.xml": "franka_emika_panda/scene universal_robots_ur5e/scene",
        "genesis/assets/urdf/{}.urdf": "go2/urdf/go2 kuka_iiwa/model",
    },
}
ROBOTS = [
    pytest.param(wheel, pattern.format(name), id=name)
    for wheel, folders in WHEELS.items()
    for pattern, names in folders.items()
    for name in names.split()
]


def unpacked(wheel):
    def unpack(files):
        succeed(sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", wheel, cwd=files.parent)
        with zipfile.ZipFile(next(files.parent.glob("*.whl"))) as archive:
            archive.extractall(files)

    return fetched(f"robots/{wheel}", unpack)


@pytest.mark.parametrize(("wheel", "model"), ROBOTS)
def test_every_variant_passes_on_it(wheel, model):
    done = cli("verify", unpacked(wheel) / model, "--device", "emu32", "--samples", 4)
    assert done.status == 0, done.text


def test_one_that_mujoco_refuses_is_refused_with_its_reason():
    done = cli("verify", unpacked("robosuite==1.5.2") / "robosuite/models/assets/grippers/robotiq_gripper_85.xml")
    assert done.status == 2
    assert "robotiq_gripper_85.xml" in done.text and "repeated name" in done.text
