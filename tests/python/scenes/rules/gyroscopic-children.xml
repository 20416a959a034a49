<!-- A spinning free body with a fixed child. -->
<mujoco>
  <option integrator="implicitfast" timestep="0.01"/>
  <worldbody>
    <body>
      <freejoint/>
      <geom type="box" size="0.1 0.2 0.3"/>
      <body pos="0.3 0 0">
        <geom size="0.1"/>
      </body>
    </body>
  </worldbody>
  <keyframe>
    <key qvel="0 0 0 3 5 7"/>
  </keyframe>
</mujoco>
