"""The small model of the tests of engines."""

ARM = """<mujoco><option {option}><flag {flags}/></option><worldbody><geom name="floor" type="plane" size="1 1 1"/>
<body name="ball" pos="0 0 .099"><freejoint name="loose"/><geom name="skin" size=".1" {geom}/></body>
<body name="arm" pos="1 0 1"><joint name="elbow" axis="0 1 0" damping=".1"/><geom size=".05" pos=".3 0 0"/></body>
</worldbody><actuator><motor joint="elbow" ctrlrange="-1 1"/></actuator></mujoco>"""


def arm(option="", flags="", geom=""):
    return ARM.format(option=option, flags=flags, geom=geom)
