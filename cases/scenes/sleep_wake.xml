<!-- A stack, a hinged flap and a lone box come to rest and fall asleep. A ball then rolls into the stack and wakes it,
     while the others sleep on. 31 dofs. -->
<mujoco model="sleep_wake">
  <option timestep="0.002" sleep_tolerance="0.003"><flag sleep="enable"/></option>
  <default><geom type="box" size="0.05 0.05 0.04" friction="0.6" density="500"/></default>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    <body name="lower" pos="0 0 0.041"><freejoint/><geom/></body>
    <body name="upper" pos="0.008 0.005 0.123" euler="0 0 12"><freejoint/><geom/></body>
    <body name="lone" pos="0 0.6 0.05" euler="4 0 30"><freejoint/><geom/></body>
    <body name="base" pos="0 -0.6 0.042">
      <freejoint/>
      <geom/>
      <body name="flap" pos="0.06 0 0.03">
        <joint axis="0 1 0" range="-10 15" damping="0.01"/>
        <geom size="0.04 0.04 0.005" pos="0.04 0 0"/>
      </body>
    </body>
    <body name="ball" pos="-1.3 0.01 0.06"><freejoint/><geom type="sphere" size="0.06" density="1500"/></body>
  </worldbody>
  <keyframe><key name="rolling" qvel="0 0 0 0 0 0  0 0 0 0 0 0  0 0 0 0 0 0  0 0 0 0 0 0 0  1.2 0 0 0 20 0"/></keyframe>
</mujoco>
