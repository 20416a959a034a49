<!-- The armature of an actuator acts on its joint. -->
<mujoco>
  <worldbody>
    <body>
      <joint name="shaft" axis="0 1 0"/>
      <geom size="0.1" pos="0 0 -0.1"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="shaft" gear="3" armature="0.01"/>
  </actuator>
  <keyframe>
    <key qvel="2"/>
  </keyframe>
</mujoco>
