<!-- The force of a muscle depends on its speed, so the implicit step needs that slope. -->
<mujoco>
  <option integrator="implicitfast" timestep="0.01"/>
  <worldbody>
    <body>
      <joint name="elbow" type="ball"/>
      <geom size="0.1" pos="0 0 -0.1"/>
    </body>
  </worldbody>
  <actuator>
    <muscle joint="elbow" gear="0 1 0" lengthrange="-1 1" force="5"/>
  </actuator>
  <keyframe>
    <key qvel="0 0.5 0" act="0.8" ctrl="0.8"/>
  </keyframe>
</mujoco>
