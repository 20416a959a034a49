"""The scene `instruments`, with other options and further sensors."""

import mujoco
from support import ROOT

SCENE = (ROOT / "cases/scenes/instruments.xml").read_text()


def instruments(option="", flag="", sensors="", bodies=""):
    xml = SCENE.replace("<option ", f"<option {option} ").replace('0.3"/>', f'0.3"><flag {flag}/></option>', 1)
    xml = xml.replace("</sensor>", f"{sensors}</sensor>").replace("</worldbody>", f"{bodies}</worldbody>")
    return mujoco.MjModel.from_xml_string(xml)
