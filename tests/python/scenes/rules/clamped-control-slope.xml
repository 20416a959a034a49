<!-- A damper whose control is beyond its range. -->
<mujoco>
  <option integrator="implicitfast" timestep="0.01"/>
  <worldbody>
    <body>
      <joint name="shaft"/>
      <geom size="0.1"/>
    </body>
  </worldbody>
  <actuator>
    <damper joint="shaft" kv="1" ctrlrange="0 1"/>
  </actuator>
  <keyframe>
    <key qvel="2" ctrl="5"/>
  </keyframe>
</mujoco>
