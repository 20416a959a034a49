<!-- No-slip in elliptic cones of three dimensions: one brick holds, one slides, and a lever and a cord have dry friction. -->
<mujoco>
  <option timestep="0.002" gravity="3 1 -9.81" cone="elliptic" noslip_iterations="8"/>
  <worldbody>
    <geom type="plane" size="0 0 1" friction="0.1"/>
    <body pos="0 0 0.0395" euler="0 0 20"><freejoint/><geom type="box" size="0.1 0.06 0.04" friction="0.9"/></body>
    <body pos="0 0.5 0.0395" euler="0 0 -35"><freejoint/><geom type="box" size="0.1 0.06 0.04" friction="0.2"/></body>
    <body pos="0 -0.5 0.0495"><freejoint/><geom size="0.05" friction="0.6"/></body>
    <body pos="1 0 1">
      <joint name="shoulder" axis="0 1 0" frictionloss="4"/>
      <geom type="capsule" fromto="0 0 0 0.2 0 0" size="0.02"/>
      <body pos="0.2 0 0">
        <joint name="elbow" axis="0 1 0" frictionloss="0.05"/>
        <geom type="capsule" fromto="0 0 0 0.2 0 0" size="0.02"/>
      </body>
    </body>
  </worldbody>
  <tendon>
    <fixed frictionloss="0.1"><joint joint="shoulder" coef="0.5"/><joint joint="elbow" coef="1"/></fixed>
  </tendon>
</mujoco>
