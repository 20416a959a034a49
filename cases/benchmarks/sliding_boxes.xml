<!-- Four boxes slide down a slope for ever, so every contact stays on the surface of its elliptic cone. 24 dofs. -->
<mujoco model="sliding_boxes">
  <option timestep="0.002" cone="elliptic" gravity="4.9 0 -8.5"/>
  <default><geom type="box" size="0.08 0.06 0.03"/></default>
  <worldbody>
    <geom name="slope" type="plane" size="0 0 1" friction="0.1"/>
    <body pos="0 -0.9 0.03"><freejoint/><geom friction="0.2"/></body>
    <body pos="0 -0.3 0.03" euler="0 0 20"><freejoint/><geom friction="0.3"/></body>
    <body pos="0 0.3 0.03" euler="0 0 45"><freejoint/><geom friction="0.4"/></body>
    <body pos="0 0.9 0.03" euler="0 0 70"><freejoint/><geom friction="0.5"/></body>
  </worldbody>
</mujoco>
