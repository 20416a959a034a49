<!-- The wheel's centre of mass cannot move, so the contact's inverse weight is 0 and its regulariser is at the floor. -->
<mujoco>
  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body pos="0 0 .099"><joint axis="0 1 0"/><geom size=".1"/></body>
  </worldbody>
  <keyframe>
    <key qvel="1"/>
  </keyframe>
</mujoco>
