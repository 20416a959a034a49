<mujoco>
  <asset>
  </asset>
  <worldbody>
    <body pos="0.0209307484 -0.0234249402 -0.108594961" quat="0.159396693 -0.832590401 -0.0898897275 0.522786498">
      <geom name="a0" type="sphere" size="0.0557949059 1 1" contype="0" conaffinity="0"/>
    </body>
    <body pos="0.06693279 0.0594511703 -0.178943172" quat="0.804546118 0.17677556 0.566541731 0.0220561977">
      <inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint type="slide"/><geom name="b0" type="ellipsoid" size="0.0649660975 0.0560502075 0.038273707" contype="0" conaffinity="0"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="a0" geom2="b0" margin="0"/>
  </contact>
</mujoco>
