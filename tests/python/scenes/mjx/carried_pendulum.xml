<!-- A pendulum on a mocap body that has been moved and turned. -->
<mujoco model="carried_pendulum">
  <worldbody>
    <body mocap="true">
      <body><joint axis="0 1 0"/><geom size="0.05" pos="0 0 -0.5"/></body>
    </body>
  </worldbody>
  <keyframe><key mpos="1 0 0" mquat="0.8 0 0.6 0"/></keyframe>
</mujoco>
