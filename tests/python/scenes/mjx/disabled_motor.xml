<!-- An actuator whose group is switched off. -->
<mujoco model="disabled_motor">
  <option actuatorgroupdisable="1"/>
  <worldbody>
    <body><joint name="x" type="slide" axis="1 0 0"/><geom size="0.1" mass="1"/></body>
  </worldbody>
  <actuator><motor joint="x" group="1"/></actuator>
  <keyframe><key ctrl="1"/></keyframe>
</mujoco>
