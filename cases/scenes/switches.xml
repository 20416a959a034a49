<!-- Each body shows a setting that few models use, so that a kernel which ignores it fails here. -->
<mujoco model="switches">
  <option timestep=".004">
    <flag eulerdamp="disable" filterparent="disable" refsafe="disable"/>
  </option>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    <geom name="stump" size=".1" pos="2 0 0"/>
    <body name="privileged" pos="0 0 .099">
      <freejoint/>
      <geom size=".1" priority="1" friction=".3" condim="4" solref=".007 1"/>
    </body>
    <body name="hovering" pos="1 0 .11">
      <joint type="slide" axis="1 0 0" damping="3" stiffness="20" springref=".1"/>
      <geom size=".1" gap=".02"/>
    </body>
    <body name="paired" pos="2 0 .21">
      <joint type="slide" axis="0 1 0" stiffness="20" springref=".01"/>
      <geom name="paired" size=".1"/>
    </body>
    <body name="arm" pos="3 0 1">
      <joint name="shoulder" axis="0 1 0" damping=".5"/>
      <geom type="capsule" size=".03" fromto="0 0 0 0 0 -.3"/>
      <geom name="stop" size=".04" pos=".079 0 -.5"/>
      <body name="forearm" pos="0 0 -.4">
        <joint name="elbow" axis="0 1 0" damping=".05"/>
        <geom size=".04" pos="0 0 -.1"/>
      </body>
    </body>
    <body name="ghost" pos="4 0 .099">
      <freejoint/>
      <geom size=".1"/>
    </body>
    <body name="haunted" pos="4.1 0 .099">
      <freejoint/>
      <geom size=".1"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="stump" geom2="paired" gap=".03"/>
    <exclude body1="ghost" body2="haunted"/>
  </contact>
  <actuator>
    <general joint="shoulder" biasprm="1 -2 -3"/>
    <motor joint="elbow" gear="-.2" ctrlrange="0 1"/>
  </actuator>
  <keyframe>
    <key ctrl="0 1.2" qvel=".5 0 0 0 0 3  0  0  1 0  0 0 0 0 0 0  0 0 0 0 0 0"/>
  </keyframe>
</mujoco>
