<!-- An actuator of a disabled group gives no force. -->
<mujoco>
  <option actuatorgroupdisable="1"/>
  <worldbody>
    <body>
      <joint name="shaft" axis="0 1 0"/>
      <geom size="0.1" pos="0 0 -0.1"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="shaft" group="1" ctrlrange="1 3"/>
  </actuator>
  <keyframe>
    <key ctrl="2"/>
  </keyframe>
</mujoco>
