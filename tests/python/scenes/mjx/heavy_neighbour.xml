<!-- A slider of 10 g on a spring, beside a tonne that rests on its limit and whose cost swamps the slider's. -->
<mujoco model="heavy_neighbour">
  <default><geom size="0.1" contype="0"/></default>
  <worldbody>
    <body><joint type="slide" range="0 1"/><geom mass="1000"/></body>
    <body pos="1 0 0"><joint type="slide" axis="1 0 0" stiffness="0.05"/><geom mass="0.01"/></body>
  </worldbody>
  <keyframe><key qpos="-0.0003671818 0.1"/></keyframe>
</mujoco>
